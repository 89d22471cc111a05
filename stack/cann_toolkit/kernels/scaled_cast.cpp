#include "kernels/scaled_cast.h"

#include "simd/hifloat8.h"
#include "simd/minifloat.h"
#include "simd/pair_math.h"
#include "simd/peaks.h"
#include "simd/prefetch.h"
#include "simd/reduce.h"
#include "simd/stages.h"

namespace cann::CANN_ISA {
namespace {

struct Cast {
  int64_t count;
  uint8_t* codes;
  int64_t ahead;
};

// scale(vector) scales it, and encode(vector) gives its codes.
template <int kBits, class T, class Scale, class Encode>
[[gnu::noinline, gnu::flatten]] void cast_vectors(const T* values, Cast cast, Scale scale,
                                                  Encode encode) {
  for_each_pair(cast.count, [&](int64_t j, auto lanes) {
    prefetch_pair(values + j, cast.ahead);
    const Pair v = load_to_quantize<kBits>(values + j, lanes);
    const Codes codes{encode(scale(v.first)), encode(scale(v.second))};
    store_codes<kBits, T>(cast.codes + (j >> (kBits == 4)), codes, lanes);
  });
}

template <class T, class Scale>
[[gnu::noinline, gnu::flatten]] void cast_to_hifloat8(const T* values, Cast cast, Scale scale) {
  const auto start = [&](int64_t j, auto lanes) {
    prefetch_pair(values + j, cast.ahead);
    const Pair v = load_to_quantize<8>(values + j, lanes);
    return HiFloat8Rounding<>::of({scale(v.first), scale(v.second)});
  };
  for_each_pair_in_stages(cast.count, start, [&](int64_t j, auto lanes, const auto& rounding) {
    store_codes<8, T>(cast.codes + j, rounding.codes(), lanes);
  });
}

template <class T>
void cast_plain_int8(const T* values, const Cast& cast, Scaling scaling) {
  const float operand = scaling.operand;
  const auto encode = [](VecF v) CANN_INLINE_LAMBDA { return encode_small_integer<8>(v); };
  const auto times = [=](VecF v) CANN_INLINE_LAMBDA { return v * operand; };
  const auto over = [operand, inverse = 1.0f / operand](VecF v)
                        CANN_INLINE_LAMBDA { return plain_quotient(v, operand, inverse); };
  scaling.divides ? cast_vectors<8>(values, cast, over, encode)
                  : cast_vectors<8>(values, cast, times, encode);
}

}  // namespace

float peak_of(Floats values, int64_t count) {
  VecF peaks;
  values.visit([&](auto* typed) {
    using T = std::decay_t<decltype(*typed)>;
    // Two at a time, since each comparison waits for the one before it.
    constexpr int kStep = kPerVector<T>;
    VecI most{};
    for_each_step<2 * kStep>(count, [&](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
      const VecI first = load_magnitudes(typed + j, part_of(lanes, 0, kStep));
      const VecI second = load_magnitudes(typed + j + kStep, part_of(lanes, kStep, kStep));
      most = greater_magnitudes<T>(most, greater_magnitudes<T>(first, second));
    });
    peaks = widen_magnitudes<T>(most);
  });
  return bit_cast<float>(max_of_lanes((VecI)peaks));
}

void scaled_cast(Floats values, int64_t count, Scaling scaling, aclDataType dtype, uint8_t* codes,
                 int64_t ahead) {
  const Cast cast{count, codes, ahead};
  const auto scale = [scaling](VecF v) CANN_INLINE_LAMBDA {
    return scaling.divides ? v / scaling.operand : v * scaling.operand;
  };
  values.visit([&](auto* typed) {
    if (is_plain_int8(scaling, dtype)) {
      cast_plain_int8(typed, cast, scaling);
    } else if (dtype == ACL_INT8) {
      cast_vectors<8>(typed, cast, scale,
                      [](VecF v) CANN_INLINE_LAMBDA { return encode_integer<8>(v); });
    } else if (dtype == ACL_INT4) {
      cast_vectors<4>(typed, cast, scale,
                      [](VecF v) CANN_INLINE_LAMBDA { return encode_integer<4>(v); });
    } else if (dtype == ACL_HIFLOAT8) {
      cast_to_hifloat8(typed, cast, scale);
    } else {
      cast_vectors<8>(typed, cast, scale, MinifloatEncoder(minifloat_format(dtype)));
    }
  });
}

}  // namespace cann::CANN_ISA
