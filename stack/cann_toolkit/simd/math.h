// Elementary functions, within 3 float32 ulps. The polynomials are minimax fits. NaN stays NaN.
#pragma once

#include "simd/vector.h"

namespace cann::CANN_ISA {

// c0 + x * (c1 + x * ...)
template <class... Rest>
CANN_INLINE VecF polynomial([[maybe_unused]] VecF x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(c0);
  } else {
    return fma(polynomial(x, rest...), x, c0);
  }
}

// x = n * ln(2) + r, with n whole and |r| at most ln(2) / 2.
struct Reduced {
  // Added to a float, this rounds it and leaves it in the low bits.
  static constexpr float kRounder = 0x1.8p23f;

  CANN_INLINE explicit Reduced(VecF x)
      : shifted(fma(x, 1.44269504f, kRounder)),
        n(shifted - kRounder),
        r(fma(n, -0x1.7f7d1cp-20f, fma(n, -0x1.62e4p-1f, x))) {}

  // 2^(n + adjustment), which must be a normal number.
  CANN_INLINE VecF power_of_two(int adjustment = 0) const {
    return from_bits((bits_of(shifted) + (127u + adjustment)) << 23);
  }

  // factor * e^r, for a factor that is a power of two.
  CANN_INLINE VecF exp_of_r(float f = 1.0f) const {
    return polynomial(r, f, f * 0.999999702f, f * 0.499991447f, f * 0.166676402f, f * 0.0418983921f,
                      f * 0.00829022937f);
  }

  VecF shifted, n, r;
};

// e^x, but never below e^-86 (4e-38). That is cheaper than exp, and the same once 1 is added.
CANN_INLINE VecF exp_never_zero(VecF x) {
  const Reduced reduced(clamp(x, -86.0f, 89.0f));
#if defined(CANN_ISA_AVX512)
  return _mm512_scalef_ps(reduced.exp_of_r(), reduced.n);
#else
  return reduced.exp_of_r(2.0f) * reduced.power_of_two(-1);  // 2^128 itself is not a float.
#endif
}

// Overflows to infinity. Subnormal results, which are slow on some CPUs, become 0.
CANN_INLINE VecF exp(VecF x) {
  constexpr float kLeastNormal = -87.3365402f;
  const Reduced reduced(clamp(x, kLeastNormal, 89.0f));
#if defined(CANN_ISA_AVX512)
  const VecF result = _mm512_scalef_ps(reduced.exp_of_r(), reduced.n);
#else
  const VecU top = (VecU)(x > 0.0f) & (1u << 23);  // Moves one factor 2 out of 2^n.
  const VecF result = reduced.exp_of_r() * from_bits(bits_of(splat(1.0f)) + top) *
                      from_bits(bits_of(reduced.power_of_two()) - top);
#endif
  return x < kLeastNormal ? VecF{} : result;
}

// e^x - 1, for |x| up to 80.
CANN_INLINE VecF expm1(VecF x) {
  const Reduced reduced(x);
  const VecF r = reduced.r, scale = reduced.power_of_two();
  const VecF tail =
      polynomial(r, 0.49999997f, 0.166665435f, 0.0416672006f, 0.00836658012f, 0.00138825097f);
  return fma(fma(r * r, tail, r), scale, scale - 1.0f);
}

// 2^t - 1, for |t| up to 126, with a relative error of 1e-6: for results of 16 bits.
CANN_INLINE VecF exp2m1(VecF t) {
  constexpr float kShift = Reduced::kRounder + 127;  // The low bits become an exponent field.
  const VecF shifted = t + kShift, r = t - (shifted - kShift);
  const VecF scale = from_bits(bits_of(shifted) << 23);
  const VecF slope =
      polynomial(r, 0.693147123f, 0.240223512f, 0.0555050038f, 0.00966624543f, 0.00133335381f);
  return fma(r * scale, slope, scale - 1.0f);
}

// 1 + e^-x, for a result of type T. For 16 bits the argument is reduced in one step, which is a
// third cheaper and adds a relative error of at most |x| * 1e-7.
template <class T>
CANN_INLINE VecF sigmoid_divisor(VecF x) {
  if constexpr (sizeof(T) == sizeof(float)) return 1.0f + exp_never_zero(-x);
  const auto two_to_the = [](VecF r, float f) CANN_INLINE_LAMBDA {
    return polynomial(r, f, f * 0.693146974f, f * 0.240222398f, f * 0.0555073508f,
                      f * 0.00967161947f, f * 0.00132645906f);
  };
#if defined(CANN_ISA_AVX512)
  constexpr int kNearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
  const VecF t = x * -1.44269504f;
  return 1.0f + (VecF)_mm512_scalef_ps(two_to_the(_mm512_reduce_ps(t, kNearest), 1.0f), rint(t));
#else
  // The low bits of `shifted` are the exponent field of half of the power of two.
  constexpr float kShift = Reduced::kRounder + 126;
  const VecF t = clamp(x * -1.44269504f, -125.0f, 128.4f), shifted = t + kShift;
  return fma(two_to_the(t - (shifted - kShift), 2.0f), from_bits(bits_of(shifted) << 23), 1.0f);
#endif
}

template <class T = float>
CANN_INLINE VecF sigmoid(VecF x) {
  return 1.0f / sigmoid_divisor<T>(x);
}

// x * sigmoid(y), with one rounding fewer.
template <class T = float>
CANN_INLINE VecF times_sigmoid(VecF x, VecF y) {
  return x / sigmoid_divisor<T>(y);
}

template <class T = float>
CANN_INLINE VecF silu(VecF x) {
  return times_sigmoid<T>(x, x);
}

CANN_INLINE VecF hard_sigmoid(VecF x, float alpha, float beta) {
  return clamp(x * alpha + beta, 0, 1);
}

CANN_INLINE VecF hard_swish(VecF x) { return x * hard_sigmoid(x, 1.0f / 6, 0.5f); }

// Exactly 1 from 10 on.
CANN_INLINE VecF tanh(VecF x) {
  const VecF e = expm1(at_most(abs(x), 10.0f) * 2.0f);
  return copysign(e / (e + 2.0f), x);
}

CANN_INLINE VecF erf(VecF x) {
  const VecF t = at_most(abs(x), 4.0f);
  const VecF log_erfc =
      t * polynomial(t, -1.12837923f, -0.636619389f, -0.102777824f, 0.0191530436f, 0.000160429248f,
                     -0.00166705856f, 0.000632852956f, -0.000117645584f, 9.25672794e-06f);
  return copysign(expm1(log_erfc), x);
}

CANN_INLINE VecF gelu_tanh(VecF x) {
  return times_sigmoid(x, 1.595769121f * fma(0.044715f * x * x, x, x));
}

CANN_INLINE VecF gelu_erf(VecF x) { return 0.5f * x * (1.0f + erf(x * 0.707106781f)); }

}  // namespace cann::CANN_ISA
