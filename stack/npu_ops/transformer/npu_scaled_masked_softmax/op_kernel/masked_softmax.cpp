#include "masked_softmax.h"

#include "kernels/float_rows.h"
#include "kernels/softmax_row.h"
#include "opdev/parallel.h"
#include "simd/pair_math.h"
#include "simd/prefetch.h"

namespace cann::CANN_ISA {
namespace {

constexpr float kHiddenScore = -10000.0f;

// Stores the scores as float32, and returns the greatest. A NaN may be missed: it spoils the sum
// anyway.
template <class T>
[[gnu::noinline, gnu::flatten]] float score_row(const T* x, const uint8_t* mask, float scale,
                                                int64_t width, float* scores, int64_t next_row) {
  const VecF lowest = splat(-kInfinity);
  VecF most = lowest;
  for_each_vector(width, [&](int64_t j, auto lanes) {
    prefetch_pair(x + j, next_row);
    const VecF scaled = load(x + j, lanes) * scale;
    const VecF score = load_bytes(mask + j, lanes) != 0 ? splat(kHiddenScore) : scaled;
    store(scores + j, score, lanes);
    most = max(most, where_covered(lanes, score, lowest));
  });
  return max_of_lanes(most);
}

// grad_x = scale * y * (grad_y - sum(grad_y * y)), and 0 where the mask hides.
template <class T>
[[gnu::noinline, gnu::flatten]] void grad_row(const T* grad_y, const T* y, const uint8_t* mask,
                                              float scale, int64_t width, T* grad_x,
                                              int64_t next_row) {
  const float mean = dot(grad_y, y, width);
  for_each_pair(width, [=](int64_t j, auto lanes) {
    prefetch_pair(y + j, next_row);
    prefetch_pair(grad_y + j, next_row);
    Pair hidden = load_consecutive(reinterpret_cast<const int8_t*>(mask) + j, lanes);
    if constexpr (std::is_same_v<T, BFloat16>) hidden = deinterleave(hidden);
    const Pair grad =
        (load_pair(grad_y + j, lanes) + splat_pair(-mean)) * load_pair(y + j, lanes) * scale;
    store_pair(grad_x + j,
               {hidden.first != 0 ? VecF{} : grad.first, hidden.second != 0 ? VecF{} : grad.second},
               lanes);
  });
}

}  // namespace

void masked_softmax(const MaskedSoftmaxArgs& args) {
  const int64_t width = args.source.columns(), next_row = args.source.row_axis().stride();
  parallel_rows(args.source.rows(), width, [&](int64_t begin, int64_t end) {
    FloatReader x(args.source, width);
    RowReader<uint8_t> mask(args.mask);
    const Scratch<float> tile(width);
    for (int64_t row = begin; row < end; ++row) {
      float maximum;
      x(row, 0, width).visit([&](auto* values) {
        maximum = score_row(values, mask(row), args.scale, width, tile.get(), next_row);
      });
      const float sum = store_softmax_weights(tile.get(), width, maximum, tile.get());
      write_row(args.result, row, tile.get(), 1.0f / sum);
    }
  });
}

void masked_softmax_grad(const MaskedSoftmaxGradArgs& args) {
  const int64_t width = args.source.columns(), next_row = args.source.row_axis().stride();
  with_float_type(args.source.dtype(), [&](auto type) {
    using T = decltype(type);
    parallel_rows(args.source.rows(), width, [&](int64_t begin, int64_t end) {
      RowReader<T> grad_y(args.grad_y), y(args.source);
      RowReader<uint8_t> mask(args.mask);
      RowWriter<T> grad_x(args.result);
      for (int64_t row = begin; row < end; ++row) {
        grad_row(grad_y(row), y(row), mask(row), args.scale, width, grad_x(row), next_row);
      }
    });
  });
}

}  // namespace cann::CANN_ISA
