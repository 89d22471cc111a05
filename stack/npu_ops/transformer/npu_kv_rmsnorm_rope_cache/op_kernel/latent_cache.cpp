#include "latent_cache.h"

#include "kernels/affine_cast.h"
#include "kernels/float_rows.h"
#include "kernels/indices.h"
#include "kernels/rms_norm_rows.h"
#include "kernels/rotary_heads.h"
#include "opdev/device.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kPieceBytes = 32;

// Negative for a token that is not stored.
int64_t slot_of(const LatentCacheArgs& args, int64_t token) {
  const int64_t rows = args.block_rows, sequence = token / args.length, place = token % args.length;
  const bool by_runs = args.addressing == Addressing::kRuns;
  const int64_t entry = by_runs ? sequence * ceil_div(args.length, rows) + place / rows : token;
  const int64_t index = args.index.at<int64_t>(entry);
  if (index < 0) return -1;
  if (args.addressing == Addressing::kPositions) {
    return sequence * rows + index_within(index, 0, rows, "index");
  }
  const int64_t within_run = by_runs ? place % rows : 0;
  return index_within(index, 0, args.rope.cache.rows() * rows - within_run, "index") + within_run;
}

// Each thread makes its own.
class PartWriter {
 public:
  PartWriter(const LatentCacheArgs& args, const LatentPart& part, int64_t width)
      : args_(args), part_(part), width_(width) {
    if (part.scale) read_row(part.scale, 0, scales_);
  }

  void operator()(int64_t token, int64_t slot, const float* values) {
    if (args_.has_results) write_row(part_.result, token, values);
    if (slot < 0) return;
    const Matrix& cache = part_.cache;
    const int64_t block = slot / args_.block_rows, row = slot % args_.block_rows;
    if (!args_.is_tiled && cache.has_dense_rows()) {
      return encode(values, &cache.at<uint8_t>(block, row * width_));
    }
    alignas(64) uint8_t encoded[kLatentWidth * sizeof(Half)];
    encode(values, encoded);
    if (!args_.is_tiled) return cache.scatter(block, row * width_, width_, encoded);
    const int64_t piece = kPieceBytes / cache.element_size(), pieces = width_ / piece;
    for (int64_t i = 0; i < pieces; ++i) {
      const int64_t column = (i * args_.block_rows + row) * piece;
      if (cache.has_dense_rows()) {
        std::memcpy(cache.address(block, column), encoded + i * kPieceBytes, kPieceBytes);
      } else {
        cache.scatter(block, column, piece, encoded + i * kPieceBytes);
      }
    }
  }

 private:
  void encode(const float* values, uint8_t* to) const {
    if (!part_.scale) return narrow_floats(values, width_, part_.cache.dtype(), to);
    affine_cast(values, width_, {scales_, nullptr, true}, ACL_INT8, to);
  }

  const LatentCacheArgs& args_;
  const LatentPart& part_;
  const int64_t width_;
  alignas(64) float scales_[kLatentWidth];
};

void write_share(const LatentCacheArgs& args, const int64_t* slots, TargetShare share) {
  constexpr Heads kOneHead{ACL_FLOAT, Pairing::kNeighboursToHalves, 1, kLatentRopeWidth, 0};
  alignas(64) float gamma[kLatentWidth], kv[kLatentWidth + kLatentRopeWidth];
  alignas(64) float cos[kLatentRopeWidth], sin[kLatentRopeWidth], turned[kLatentRopeWidth];
  PartWriter write_latent(args, args.latent, kLatentWidth),
      write_rope(args, args.rope, kLatentRopeWidth);
  read_row(args.gamma, 0, gamma);
  for (int64_t token = 0; token < args.kv.rows(); ++token) {
    const int64_t slot = slots[token];
    if (!share.has(slot < 0 ? token : slot)) continue;
    read_row(args.kv, token, kv);
    read_row(args.cos, token, cos);
    read_row(args.sin, token, sin);
    const float rstd = reciprocal_rms(dot(kv, kv, kLatentWidth), kLatentWidth, args.epsilon);
    turn_heads(kOneHead, kv + kLatentWidth, cos, sin, turned, Streaming(0));
    for_each_vector(kLatentWidth, [&](int64_t j, auto lanes) {
      store(kv + j, load(kv + j, lanes) * rstd * load(gamma + j, lanes), lanes);
    });
    write_latent(token, slot, kv);
    write_rope(token, slot, turned);
  }
}

}  // namespace

void write_latent_cache(const LatentCacheArgs& args) {
  // All are checked before any is written.
  const Scratch<int64_t> slots(args.kv.rows());
  for (int64_t token = 0; token < args.kv.rows(); ++token) slots[token] = slot_of(args, token);
  parallel_by_target(args.kv.rows() * args.kv.columns(),
                     [&](TargetShare share) { write_share(args, slots.get(), share); });
  if (args.has_results) return;
  leave_undefined(args.latent.result, 0);
  leave_undefined(args.rope.result, 0);
}

}  // namespace cann::CANN_ISA
