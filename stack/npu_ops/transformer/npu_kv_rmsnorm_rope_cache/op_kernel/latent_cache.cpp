#include "latent_cache.h"

#include "kernels/affine_cast.h"
#include "kernels/float_rows.h"
#include "kernels/indices.h"
#include "kernels/rms_norm_rows.h"
#include "kernels/rotary_heads.h"
#include "kernels/tiles.h"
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

// Writes one part of each token to its cache, and to its result. Each thread makes its own.
template <class T, int kWidth>
class PartWriter {
 public:
  PartWriter(const LatentCacheArgs& args, const LatentPart& part)
      : args_(args),
        part_(part),
        is_plain_(!part.scale && !args.is_tiled && part.cache.has_dense_rows()),
        results_(part.result, kWidth) {
    if (part.scale) read_row(part.scale, 0, scales_);
  }

  // value(j) gives the features from j on, as load_pair<T> would. The hardware cannot guess the
  // slot that follows, so that is fetched meanwhile.
  template <class F>
  CANN_INLINE void operator()(int64_t token, int64_t slot, int64_t next_slot, F value) {
    alignas(64) float wide[kWidth];
    alignas(64) T staged[kWidth];
    const bool quantizes = static_cast<bool>(part_.scale);
    T* result = args_.has_results ? results_(token) : nullptr;
    T* to = is_plain_ && slot >= 0 ? row_at(slot) : staged;
    const T* upcoming = is_plain_ && next_slot >= 0 ? row_at(next_slot) : staged;
    for (int j = 0; j < kWidth; j += 2 * kLanes) {
      __builtin_prefetch(upcoming + j, 1);
      const Pair features = value(j);
      if (quantizes) store_pair_from<T>(wide + j, features, Full{});
      store_pair(to + j, features, Full{});
      if (!result) continue;
      prefetch_pair(result + j, kWidth * sizeof(T));
      store_pair(result + j, features, Full{});
    }
    if (is_plain_ || slot < 0) return;
    uint8_t* bytes = reinterpret_cast<uint8_t*>(staged);
    if (quantizes) affine_cast(wide, kWidth, {scales_, nullptr, true}, ACL_INT8, bytes);
    scatter(slot, bytes);
  }

 private:
  T* row_at(int64_t slot) const {
    return &part_.cache.at<T>(slot / args_.block_rows, slot % args_.block_rows * kWidth);
  }

  void scatter(int64_t slot, const uint8_t* bytes) const {
    const Matrix& cache = part_.cache;
    const int64_t block = slot / args_.block_rows, row = slot % args_.block_rows;
    if (!args_.is_tiled) return cache.scatter(block, row * kWidth, kWidth, bytes);
    const int64_t piece = kPieceBytes / cache.element_size(), pieces = kWidth / piece;
    for (int64_t i = 0; i < pieces; ++i) {
      const int64_t column = (i * args_.block_rows + row) * piece;
      if (cache.has_dense_rows()) {
        std::memcpy(cache.address(block, column), bytes + i * kPieceBytes, kPieceBytes);
      } else {
        cache.scatter(block, column, piece, bytes + i * kPieceBytes);
      }
    }
  }

  const LatentCacheArgs& args_;
  const LatentPart& part_;
  const bool is_plain_;  // Whether a slot is dense memory of type T.
  RowWriter<T> results_;
  alignas(64) float scales_[kWidth];
};

// The rotary embedding in float32, which an int8 cache needs unrounded.
template <class T>
void turn(const T* x, const T* cos, const T* sin, float* turned) {
  constexpr Heads kOneHead{ACL_FLOAT, Pairing::kNeighboursToHalves, 1, kLatentRopeWidth, 0};
  alignas(64) float wide[3][kLatentRopeWidth];
  for (int j = 0; j < kLatentRopeWidth; j += kLanes) {
    store(wide[0] + j, load(x + j));
    store(wide[1] + j, load(cos + j));
    store(wide[2] + j, load(sin + j));
  }
  turn_heads(kOneHead, wide[0], wide[1], wide[2], turned, Streaming(0));
}

template <class T>
[[gnu::flatten]] void write_share(const LatentCacheArgs& args, const int64_t* slots,
                                  TargetShare share) {
  const int64_t tokens = args.kv.rows(), next_row = next_row_of(args.kv);
  RowReader<T> kv_rows(args.kv), cos(args.cos), sin(args.sin), gamma_row(args.gamma);
  PartWriter<T, kLatentWidth> write_latent(args, args.latent);
  PartWriter<T, kLatentRopeWidth> write_rope(args, args.rope);
  const T* gamma = gamma_row(0);
  const auto next_own = [&](int64_t token) {
    while (token < tokens && !share.has(slots[token] < 0 ? token : slots[token])) ++token;
    return token;
  };
  for (int64_t token = next_own(0), next; token < tokens; token = next) {
    next = next_own(token + 1);
    const int64_t next_slot = next < tokens ? slots[next] : -1, ahead = (next - token) * next_row;
    const T* kv = kv_rows(token);
    const float rstd = reciprocal_rms(dot(kv, kv, kLatentWidth), kLatentWidth, args.epsilon);
    alignas(64) float turned[kLatentRopeWidth];
    turn(kv + kLatentWidth, cos(token), sin(token), turned);
    write_latent(token, slots[token], next_slot, [=](int j) {
      prefetch_pair(kv + j, ahead);
      return load_pair(kv + j, Full{}) * rstd * load_pair(gamma + j, Full{});
    });
    write_rope(token, slots[token], next_slot, [&](int j) {
      prefetch_pair(kv + kLatentWidth + j, ahead);
      return load_pair_like<T>(turned + j, Full{});
    });
  }
}

}  // namespace

void write_latent_cache(const LatentCacheArgs& args) {
  // All are checked before any is written.
  const Scratch<int64_t> slots(args.kv.rows());
  for (int64_t token = 0; token < args.kv.rows(); ++token) slots[token] = slot_of(args, token);
  parallel_by_target(args.kv.rows() * args.kv.columns(), [&](TargetShare share) {
    with_16_bit_type(args.kv.dtype(),
                     [&](auto type) { write_share<decltype(type)>(args, slots.get(), share); });
  });
  if (args.has_results) return;
  leave_undefined(args.latent.result, 0);
  leave_undefined(args.rope.result, 0);
}

}  // namespace cann::CANN_ISA
