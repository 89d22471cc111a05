#include "rms_norm_dynamic_quant.h"

#include "kernels/row_quant.h"
#include "simd/packing.h"
#include "simd/stream.h"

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

struct Measures {
  float squares, peak;
};

// Without beta, the norm's factor cancels out of the codes. So one pass can find both the squares
// of x and the peak of x * gamma * smooth, which it leaves in the tile in the order of load_pair.
template <class T, bool kSmooths>
[[gnu::noinline, gnu::flatten]] Measures measure(const T* x, const T* gamma, const T* smooth,
                                                 int64_t width, int64_t next_row, float* tile) {
  VecI most{};
  const float squares = sum_of_squares<T>(width, [&](int64_t j, auto lanes) {
    prefetch_pair(x + j, next_row);
    const Pair values = load_pair(x + j, lanes);
    Pair v = values * load_pair(gamma + j, lanes);
    if (kSmooths) v = v * load_pair(smooth + j, lanes);
    store_consecutive(tile + j, v, Full{});
    most = max(most, max((VecI)abs(v.first), (VecI)abs(v.second)));
    return values;
  });
  return {squares, bit_cast<float>(max_of_lanes(most))};
}

template <class T>
[[gnu::noinline, gnu::flatten]] void encode(const float* tile, int64_t width, float steps,
                                            uint8_t* codes, bool streams) {
  for_each_pair(width, [=](int64_t j, auto lanes) {
    const Pair v = load_consecutive(tile + j, Full{}) * steps;
    const Codes both{encode_small_integer<8>(v.first), encode_small_integer<8>(v.second)};
    maybe_streamed(streams, lanes, [&](auto how) { store_codes<8, T>(codes + j, both, how); });
  });
}

// Far enough from both ends of float32 for the order of the products not to matter.
bool is_moderate(float value) { return value > 0x1p-40f && value < 0x1p40f; }

template <class T>
void quantize_rows(const RmsNormQuantArgs& args, int64_t begin, int64_t end) {
  const int64_t width = args.x.columns(), next_row = next_row_of(args.x);
  RowQuantizer quantizer(args.y, ACL_INT8, width);
  const int64_t most = quantizer.max_count();
  RowReader<T> x(args.x, most), gamma(args.gamma, most);
  RowReader<T> beta(args.beta, most), smooth(args.smooth_scales, most);
  const auto factor_of = [&](float squares) {
    return 1.0f / __builtin_sqrtf(squares * (1.0f / width) + args.epsilon);
  };
  const bool has_short_way = !args.beta && most == width;
  const Scratch<float> products(has_short_way ? round_up(width, kSumLanes) : 0);
  const Streaming streaming(args.y.has_dense_rows() ? args.y.rows() * width : 0);
  for (int64_t row = begin; row < end; ++row) {
    if (has_short_way) {
      const T* smooths = args.smooth_scales ? smooth(0, 0, width) : nullptr;
      const Measures measures =
          (smooths ? measure<T, true> : measure<T, false>)(x(row, 0, width), gamma(0, 0, width),
                                                           smooths, width, next_row,
                                                           products.get());
      const float factor = factor_of(measures.squares);
      if (is_moderate(factor) && is_moderate(measures.peak)) {
        args.scale.at<float>(row) = 1.0f / (127.0f / (measures.peak * factor));
        uint8_t* codes = quantizer.codes(row);
        encode<T>(products.get(), width, 127.0f / measures.peak, codes, streaming.suits(codes));
        continue;
      }
    }
    float squares = 0;
    quantizer.for_each_stretch([&](int64_t j, int64_t n) {
      const T* values = x(row, j, n);
      squares += dot(values, values, n);
    });
    const float factor = factor_of(squares);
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
