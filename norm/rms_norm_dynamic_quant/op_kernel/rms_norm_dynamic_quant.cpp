#include "rms_norm_dynamic_quant.h"

#include "kernels/row_quant.h"

namespace cann::CANN_ISA {
namespace {

template <class T>
Stretch normalize(const T* x, float factor, const T* gamma, const T* beta, const T* smooth,
                  int64_t count, int64_t next_row, float* tile) {
  return fill_tile<T>(tile, count, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
    prefetch_pair(x + j, next_row);
    Pair v = load_pair(x + j, lanes) * factor * load_pair(gamma + j, lanes);
    if (beta) v = v + load_pair(beta + j, lanes);
    if (smooth) v = v * load_pair(smooth + j, lanes);
    return v;
  });
}

template <class T>
void quantize_rows(const RmsNormQuantArgs& args, int64_t begin, int64_t end) {
  const int64_t width = args.x.columns(), next_row = next_row_of(args.x);
  RowQuantizer quantizer(args.y, ACL_INT8, width);
  const int64_t most = quantizer.max_count();
  RowReader<T> x(args.x, most), gamma(args.gamma, most);
  RowReader<T> beta(args.beta, most), smooth(args.smooth_scales, most);
  for (int64_t row = begin; row < end; ++row) {
    float squares = 0;
    quantizer.for_each_stretch([&](int64_t j, int64_t n) {
      const T* values = x(row, j, n);
      squares += dot(values, values, n);
    });
    const float factor = 1.0f / __builtin_sqrtf(squares * (1.0f / width) + args.epsilon);
    const auto source = [&](int64_t j, int64_t n, float* tile) {
      return normalize(x(row, j, n), factor, gamma(0, j, n), args.beta ? beta(0, j, n) : nullptr,
                       args.smooth_scales ? smooth(0, j, n) : nullptr, n, next_row, tile);
    };
    quantizer.quantize(row, source, [&](float peak) {
      const float steps = 127.0f / peak;
      args.scale.at<float>(row) = 1.0f / steps;
      return Scaling::times(steps);
    });
  }
}

}  // namespace

void rms_norm_dynamic_quant(const RmsNormQuantArgs& args) {
  parallel_rows(args.x.rows(), args.x.columns(), [&](int64_t begin, int64_t end) {
    with_16_bit_type(args.x.dtype(),
                     [&](auto type) { quantize_rows<decltype(type)>(args, begin, end); });
  });
}

}  // namespace cann::CANN_ISA
