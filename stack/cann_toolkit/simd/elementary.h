// Logarithms, powers and sines. They use no libm, so they have the same bits everywhere.
#pragma once

#include "simd/simd.h"

namespace cann::CANN_ISA {

// A positive x as mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
struct Binade {
  CANN_INLINE explicit Binade(VecF x) {
    constexpr uint32_t kRootOfHalf = 0x3F3504F3;
    const VecI subnormal = x < 0x1p-126f;
    const VecU offset = bits_of(subnormal ? x * 0x1p23f : x) - kRootOfHalf;
    exponent = to_float(((VecI)offset >> 23) - (subnormal & 23));
    mantissa = from_bits((offset & 0x7FFFFF) + kRootOfHalf);
  }

  VecF mantissa, exponent;
};

// log((1 + s) / (1 - s)), for |s| up to 1/3.
CANN_INLINE VecF twice_atanh(VecF s) {
  const VecF z = s * s;
  return fma(s * z, polynomial(z, 2.f / 3, 2.f / 5, 2.f / 7, 2.f / 9, 2.f / 11, 2.f / 13), s + s);
}

CANN_INLINE VecF log(VecF x) {
  const Binade parts(x);
  const VecF rest = twice_atanh((parts.mantissa - 1.0f) / (parts.mantissa + 1.0f));
  const VecF result = fma(parts.exponent, 0x1.62e4p-1f, fma(parts.exponent, 0x1.7f7d1cp-20f, rest));
  const VecF special = x == 0 ? splat(-kInfinity) : x < 0 ? splat(kNaN) : x;
  return (x > 0) & (x < kInfinity) ? result : special;
}

CANN_INLINE VecF softplus(VecF x) {
  const VecF e = exp(-abs(x));
  return at_least(x, 0) + twice_atanh(e / (e + 2.0f));
}

// Two registers. Only arithmetic is done on it, which GCC splits; it would not split a comparison.
using VecD = Vector<double>;
CANN_INLINE VecD to_double(VecF x) { return __builtin_convertvector(x, VecD); }
CANN_INLINE VecF to_single(VecD x) { return __builtin_convertvector(x, VecF); }

template <class... Rest>
CANN_INLINE VecD polynomial([[maybe_unused]] VecD x, double c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0 - VecD{};
  } else {
    return polynomial(x, rest...) * x + c0;
  }
}

// As C's pow. It works in double precision, so that a result that is a float comes out exactly.
CANN_INLINE VecF pow(VecF x, VecF y) {
  constexpr double kLog2 = 0.6931471805599453;
  const VecF base = abs(x);
  const Binade parts(base);
  const VecD m = to_double(parts.mantissa), s = (m - 1.0) / (m + 1.0);
  const VecD log2 =
      s * (2 / kLog2) * polynomial(s * s, 1., 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11);
  const VecD t = to_double(y) * (to_double(parts.exponent) + log2);
  const VecF rough = to_single(t), n = rint(min(max(rough, splat(-200.0f)), splat(200.0f)));
  const VecD fraction = polynomial((t - to_double(n)) * kLog2, 1., 1., 1. / 2, 1. / 6, 1. / 24,
                                   1. / 120, 1. / 720, 1. / 5040, 1. / 40320);
  const VecI whole = to_int(n), half = whole >> 1;
  VecF result = to_single(fraction) * from_bits((VecU)(half + 127) << 23) *
                from_bits((VecU)(whole - half + 127) << 23);
  if (!any(~((x > 0) & (x < kInfinity) & (abs(rough) < 200.0f)))) return result;

  const VecF limit = (base > 1.0f) ^ (y < 0) ? splat(kInfinity) : VecF{};
  result = (base > 0) & (base < kInfinity) & (abs(rough) < 200.0f) ? result : limit;
  result = base == 1.0f ? splat(1.0f) : result;
  const VecI is_whole = rint(y) == y, is_odd = is_whole & (rint(y * 0.5f) != y * 0.5f);
  const VecI invalid = (x != x) | (y != y) | ((x < 0) & (x > -kInfinity) & ~is_whole);
  result = invalid ? splat(kNaN) : is_odd ? copysign(result, x) : result;
  return (y == 0) | (x == 1.0f) ? splat(1.0f) : result;
}

// sin(x + quarter_turns * pi / 2).
template <int kQuarterTurns>
CANN_INLINE VecF sine(VecF x) {
  constexpr float kMost = 0x1p20f;  // Whole quarter turns times the first part of pi are exact.
  const VecI near = abs(x) < kMost;
  const VecF n = rint(near ? x * 0.636619772f : VecF{});
  const VecF r = to_single(to_double(x) - to_double(n) * 0x1.921fb544p0 -
                           to_double(n) * 0x1.0b4611a626331p-34),
             z = r * r;
  const VecF odd = r * polynomial(z, 1.f, -1.f / 6, 1.f / 120, -1.f / 5040, 1.f / 362880);
  const VecF even = polynomial(z, 1.f, -.5f, 1.f / 24, -1.f / 720, 1.f / 40320, -1.f / 3628800);
  const VecU quadrant = (VecU)to_int(n) + kQuarterTurns;
  VecF result = from_bits(bits_of((quadrant & 1) != 0 ? even : odd) ^ (quadrant >> 1 << 31));
  result = kQuarterTurns == 0 ? (x == 0 ? x : result) : result;
  if (!any(~near)) return result;
  // The one use of libm: in double precision, whose errors a float does not show.
  for (int i = 0; i < kLanes; ++i) {
    if (!near[i]) result[i] = kQuarterTurns ? __builtin_cos(x[i]) : __builtin_sin(x[i]);
  }
  return result;
}

}  // namespace cann::CANN_ISA
