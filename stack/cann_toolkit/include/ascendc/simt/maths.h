// The scalar functions of SIMT code that C's <math.h> lacks.
#pragma once

#include "../api/builtins.h"
#include "../api/scalars.h"

#define ASCRT_INF_F (__builtin_inff())
#define ASCRT_NAN_F (__builtin_nanf(""))

inline float __half2float(half value) { return static_cast<float>(value); }
inline half __float2half(float value) { return static_cast<half>(value); }
inline half __float2half_rn(float value) { return static_cast<half>(value); }
inline float __bfloat162float(bfloat16_t value) { return value; }
inline bfloat16_t __float2bfloat16(float value) { return value; }
inline bfloat16_t __float2bfloat16_rn(float value) { return value; }
inline float __int_as_float(int32_t bits) { return softnpu::same_bits<float>(bits); }
inline float __uint_as_float(uint32_t bits) { return softnpu::same_bits<float>(bits); }
inline int32_t __float_as_int(float value) { return softnpu::same_bits<int32_t>(value); }
inline uint32_t __float_as_uint(float value) { return softnpu::same_bits<uint32_t>(value); }

// Each takes half or bfloat16_t.
#define SOFT_NPU_NARROW(name)                              \
  template <class T>                                       \
  T h##name(T x) {                                         \
    return static_cast<T>(name##f(static_cast<float>(x))); \
  }
SOFT_NPU_NARROW(ceil)
SOFT_NPU_NARROW(cos)
SOFT_NPU_NARROW(exp)
SOFT_NPU_NARROW(floor)
SOFT_NPU_NARROW(log)
SOFT_NPU_NARROW(log10)
SOFT_NPU_NARROW(log2)
SOFT_NPU_NARROW(rint)
SOFT_NPU_NARROW(sin)
SOFT_NPU_NARROW(sqrt)
SOFT_NPU_NARROW(tanh)
SOFT_NPU_NARROW(trunc)
#undef SOFT_NPU_NARROW

template <class T>
bool __hisnan(T x) {
  return x != x;
}
template <class T>
T __hfma(T a, T b, T c) {
  return static_cast<T>(static_cast<double>(a) * static_cast<double>(b) + static_cast<double>(c));
}

// Kernels declare int4 for themselves too, with clang's attribute.
#ifndef __clang__
#define ext_vector_type(count) vector_size(4 * (count))
#endif
typedef int32_t int4 __attribute__((ext_vector_type(4)));

// clang-format off
struct float2 { float x, y; };
struct float4 { float x, y, z, w; };
struct half2 { half x, y; };
// clang-format on

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float fdividef(float a, float b) { return a / b; }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return __uint128_t{a} * b >> 64; }

namespace AscendC {

// With these, UintDiv divides by `divisor` without a division. Host code works them out too.
template <class T>
void GetUintDivMagicAndShift(T& magic, T& shift, softnpu::Exactly<T> divisor) {
  for (shift = 0; (__uint128_t{1} << shift) < divisor;) ++shift;
  const __uint128_t excess = (__uint128_t{1} << shift) - divisor;
  magic = divisor == 0 ? 0 : (excess << 8 * sizeof(T)) / divisor + 1;
}

namespace Simt {

template <class T>
T UintDiv(T value, softnpu::Exactly<T> magic, softnpu::Exactly<T> shift) {
  return ((__uint128_t{value} * magic >> 8 * sizeof(T)) + value) >> shift;
}

#define SOFT_NPU_IN_FLOAT(Name, function)                   \
  template <class T>                                        \
  T Name(T x) {                                             \
    return static_cast<T>(function(static_cast<float>(x))); \
  }
SOFT_NPU_IN_FLOAT(Ceil, ceilf)
SOFT_NPU_IN_FLOAT(Cos, cosf)
SOFT_NPU_IN_FLOAT(Erf, erff)
SOFT_NPU_IN_FLOAT(Exp, expf)
SOFT_NPU_IN_FLOAT(Floor, floorf)
SOFT_NPU_IN_FLOAT(Log, logf)
SOFT_NPU_IN_FLOAT(Log1p, log1pf)
SOFT_NPU_IN_FLOAT(Rint, rintf)
SOFT_NPU_IN_FLOAT(Round, roundf)
SOFT_NPU_IN_FLOAT(Rsqrt, rsqrtf)
SOFT_NPU_IN_FLOAT(Sin, sinf)
SOFT_NPU_IN_FLOAT(Sqrt, sqrtf)
SOFT_NPU_IN_FLOAT(Tanh, tanhf)
SOFT_NPU_IN_FLOAT(Trunc, truncf)
#undef SOFT_NPU_IN_FLOAT

template <class T>
T Abs(T x) {
  return x < T(0) ? static_cast<T>(-x) : x;
}
// As fmaxf and fminf do, these pass over a NaN.
template <class T>
T Max(T a, T b) {
  return a < b || a != a ? b : a;
}
template <class T>
T Min(T a, T b) {
  return b < a || a != a ? b : a;
}
template <class T>
T Pow(T a, T b) {
  return static_cast<T>(powf(a, b));
}
template <class T>
T Fma(T a, T b, T c) {
  return static_cast<T>(fmaf(a, b, c));
}
template <class T>
bool IsNan(T x) {
  return x != x;
}
template <class T>
bool IsInf(T x) {
  return __builtin_isinf(static_cast<float>(x));
}
template <class T>
bool IsFinite(T x) {
  return !IsNan(x) && !IsInf(x);
}

enum class SatMode { NO_SAT, SAT };

template <class To, class From, RoundMode kMode, SatMode kSaturation = SatMode::NO_SAT>
To Cast(From value) {
  using namespace softnpu;
  constexpr auto kOverflow = kSaturation == SatMode::SAT ? Overflow::kSaturate : Overflow::kUsual;
  return from_bits<To>(
      cast_scalar(to_bits(value), kTypeOf<From>, kTypeOf<To>, round_of(kMode), kOverflow));
}

}  // namespace Simt
}  // namespace AscendC
