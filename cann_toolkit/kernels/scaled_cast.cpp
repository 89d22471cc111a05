#include "kernels/scaled_cast.h"

#include "simd/hifloat8.h"
#include "simd/minifloat.h"
#include "simd/pair.h"
#include "simd/peaks.h"
#include "simd/reduce.h"

namespace cann::CANN_ISA {
namespace {

// encode({even, odd}) gives their couples.
template <int kBits, class T, class F>
[[gnu::noinline, gnu::flatten]] void cast_row(const T* values, int64_t count, Scaling scaling,
                                              uint8_t* codes, F encode) {
  const float operand = scaling.operand;
  for_each_pair(count, [&](int64_t j, auto lanes) {
    // These values were read for their peak; the next row probably follows them.
    if constexpr (sizeof(T) == 2) prefetch(values + j, count * sizeof(T));
    const auto [even, odd] = load_even_odd(values + j, lanes);
    const Pair scaled =
        scaling.divides ? Pair{even / operand, odd / operand} : Pair{even * operand, odd * operand};
    store_couples<kBits>(codes + (j >> (kBits == 4)), encode(scaled), lanes);
  });
}

template <int kBits, class T>
void cast_to_integers(const T* values, int64_t count, Scaling scaling, uint8_t* codes) {
  cast_row<kBits>(values, count, scaling, codes, [](Pair v) CANN_INLINE_LAMBDA {
    return couple<kBits>(encode_integer<kBits>(v.first), encode_integer<kBits>(v.second));
  });
}

}  // namespace

float peak_of(Floats values, int64_t count) {
  VecF peaks;
  values.visit([&](auto* typed) {
    using T = std::decay_t<decltype(*typed)>;
    VecI most{};
    for_each_step<kPerVector<T>>(count, [&](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
      most = greater_magnitudes<T>(most, load_magnitudes(typed + j, lanes));
    });
    peaks = widen_magnitudes<T>(most);
  });
  return bit_cast<float>(max_of_lanes((VecI)peaks));
}

void scaled_cast(Floats values, int64_t count, Scaling scaling, aclDataType dtype, uint8_t* codes) {
  values.visit([&](auto* typed) {
    if (dtype == ACL_INT8) return cast_to_integers<8>(typed, count, scaling, codes);
    if (dtype == ACL_INT4) return cast_to_integers<4>(typed, count, scaling, codes);
    if (dtype == ACL_HIFLOAT8) {
      return cast_row<8>(typed, count, scaling, codes,
                         [](Pair v) CANN_INLINE_LAMBDA { return encode_hifloat8(v); });
    }
    const MinifloatEncoder encode(minifloat_format(dtype));
    cast_row<8>(typed, count, scaling, codes, [encode](Pair v) CANN_INLINE_LAMBDA {
      return couple<8>(encode(v.first), encode(v.second));
    });
  });
}

}  // namespace cann::CANN_ISA
