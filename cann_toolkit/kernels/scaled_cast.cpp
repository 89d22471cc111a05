#include "kernels/scaled_cast.h"

#include "simd/hifloat8.h"
#include "simd/minifloat.h"
#include "simd/pair_math.h"
#include "simd/peaks.h"
#include "simd/prefetch.h"
#include "simd/reduce.h"

namespace cann::CANN_ISA {
namespace {

struct Cast {
  int64_t count;
  Scaling scaling;
  uint8_t* codes;
  int64_t ahead;
};

// encode(pair) gives its Codes.
template <int kBits, class T, class F>
[[gnu::noinline, gnu::flatten]] void cast_pairs(const T* values, Cast cast, F encode) {
  const float operand = cast.scaling.operand;
  for_each_pair(cast.count, [&](int64_t j, auto lanes) {
    prefetch_pair(values + j, cast.ahead);
    const Pair v = load_to_quantize<kBits>(values + j, lanes);
    const Pair scaled =
        cast.scaling.divides ? Pair{v.first / operand, v.second / operand} : v * operand;
    store_codes<kBits, T>(cast.codes + (j >> (kBits == 4)), encode(scaled), lanes);
  });
}

template <int kBits, class T, class F>
void cast_vectors(const T* values, const Cast& cast, F encode) {
  cast_pairs<kBits>(values, cast, [encode](Pair v) CANN_INLINE_LAMBDA {
    return Codes{encode(v.first), encode(v.second)};
  });
}

bool fits_int8(Scaling s) {
  return __builtin_fabsf(s.divides ? s.peak / s.operand : s.peak * s.operand) < 127.5f;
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
  const Cast cast{count, scaling, codes, ahead};
  values.visit([&](auto* typed) {
    if (dtype == ACL_INT8 && fits_int8(scaling)) {
      cast_vectors<8>(typed, cast,
                      [](VecF v) CANN_INLINE_LAMBDA { return encode_small_integer<8>(v); });
    } else if (dtype == ACL_INT8) {
      cast_vectors<8>(typed, cast, [](VecF v) CANN_INLINE_LAMBDA { return encode_integer<8>(v); });
    } else if (dtype == ACL_INT4) {
      cast_vectors<4>(typed, cast, [](VecF v) CANN_INLINE_LAMBDA { return encode_integer<4>(v); });
    } else if (dtype == ACL_HIFLOAT8) {
      cast_pairs<8>(typed, cast, [](Pair v) CANN_INLINE_LAMBDA { return encode_hifloat8(v); });
    } else {
      cast_vectors<8>(typed, cast, MinifloatEncoder(minifloat_format(dtype)));
    }
  });
}

}  // namespace cann::CANN_ISA
