// The element types that C++ lacks, and how the engine is told of a type and of a value.
#pragma once

#include <type_traits>
#include <utility>

#include "../engine/formula.h"
#include "data_types.h"
#include "keywords.h"

namespace softnpu {

template <class To, class From>
constexpr To same_bits(const From& from) {
#if defined(__clang__) || __GNUC__ >= 11
  return __builtin_bit_cast(To, from);
#else
  To to{};
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
#endif
}

// A float of 8 or 16 bits. Arithmetic on it is done in float.
template <aclDataType kType, class Bits>
struct NarrowFloat {
  NarrowFloat() = default;
  template <class T, class = decltype(static_cast<float>(std::declval<T>()))>
  constexpr NarrowFloat(T value) : bits(encode(static_cast<float>(value))) {}

  constexpr operator float() const {
    if constexpr (kType == ACL_BF16) return same_bits<float>(uint32_t{bits} << 16);
    const uint64_t wide = cast_scalar(bits, kType, ACL_FLOAT, Round::kNone, Overflow::kUsual);
    return same_bits<float>(static_cast<uint32_t>(wide));
  }

  constexpr NarrowFloat& operator+=(float other) { return *this = *this + other; }
  constexpr NarrowFloat& operator-=(float other) { return *this = *this - other; }
  constexpr NarrowFloat& operator*=(float other) { return *this = *this * other; }
  constexpr NarrowFloat& operator/=(float other) { return *this = *this / other; }

  Bits bits;

 private:
  static constexpr Bits encode(float value) {
    if (value == 0 && kType != ACL_BF16) return 0;
    const auto wide = same_bits<uint32_t>(value);
    if (kType != ACL_BF16)
      return cast_scalar(wide, ACL_FLOAT, kType, Round::kRint, Overflow::kUsual);
    return value != value ? 0x7FC0 : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
  }
};

// A byte that holds two elements of four bits.
template <aclDataType kType>
struct Nibbles {
  Nibbles() = default;
  constexpr Nibbles(int both) : bits(both) {}

  uint8_t bits;
};

}  // namespace softnpu

#if defined(__FLT16_MAX__) && (defined(__x86_64__) || defined(__clang__) || __GNUC__ >= 13)
using half = _Float16;
#else
using half = softnpu::NarrowFloat<ACL_FLOAT16, uint16_t>;
#endif
using bfloat16_t = softnpu::NarrowFloat<ACL_BF16, uint16_t>;
using hifloat8_t = softnpu::NarrowFloat<ACL_HIFLOAT8, uint8_t>;
using fp8_e5m2_t = softnpu::NarrowFloat<ACL_FLOAT8_E5M2, uint8_t>;
using fp8_e4m3fn_t = softnpu::NarrowFloat<ACL_FLOAT8_E4M3FN, uint8_t>;
using fp8_e8m0_t = softnpu::NarrowFloat<ACL_FLOAT8_E8M0, uint8_t>;
using fp4x2_e2m1_t = softnpu::Nibbles<ACL_FLOAT4_E2M1>;
using fp4x2_e1m2_t = softnpu::Nibbles<ACL_FLOAT4_E1M2>;
using int4b_t = softnpu::Nibbles<ACL_INT4>;
using int4x2_t = int4b_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using float32_t = float;
using float16_t = half;
#define __bf16 bfloat16_t

namespace AscendC {

using ::bfloat16_t;
using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;
using ::half;
using ::hifloat8_t;
using ::int4b_t;

// These can be moved, but not computed on.
template <class T>
struct Complex {
  T real, imag;
};

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  UNKNOWN,
  // The names that SIMT code uses.
  CAST_EVEN = CAST_RINT,
  CAST_ZERO = CAST_TRUNC,
};

}  // namespace AscendC

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;

namespace softnpu {

template <class T>
struct TypeOf {
  static constexpr aclDataType kUnsigned = sizeof(T) == 1   ? ACL_UINT8
                                           : sizeof(T) == 2 ? ACL_UINT16
                                           : sizeof(T) == 4 ? ACL_UINT32
                                                            : ACL_UINT64;
  static constexpr aclDataType kSigned = sizeof(T) == 1   ? ACL_INT8
                                         : sizeof(T) == 2 ? ACL_INT16
                                         : sizeof(T) == 4 ? ACL_INT32
                                                          : ACL_INT64;
  static constexpr aclDataType value = std::is_same_v<T, float>    ? ACL_FLOAT
                                       : std::is_same_v<T, half>   ? ACL_FLOAT16
                                       : std::is_same_v<T, double> ? ACL_DOUBLE
                                       : std::is_signed_v<T>       ? kSigned
                                                                   : kUnsigned;
};
template <aclDataType kType, class Bits>
struct TypeOf<NarrowFloat<kType, Bits>> : std::integral_constant<aclDataType, kType> {};
template <aclDataType kType>
struct TypeOf<Nibbles<kType>> : std::integral_constant<aclDataType, kType> {};

template <class T>
inline constexpr aclDataType kTypeOf = TypeOf<std::remove_cv_t<T>>::value;

template <class T>
inline constexpr int kWidthOf = sizeof(T) * 8;
template <aclDataType kType>
inline constexpr int kWidthOf<Nibbles<kType>> = 4;

template <class T>
constexpr int64_t bytes_of(int64_t elements) {
  return kWidthOf<T> < 8 ? elements / 2 : static_cast<uint64_t>(elements) * sizeof(T);
}

template <class T>
uint64_t to_bits(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value < sizeof bits ? sizeof value : sizeof bits);
  return bits;
}

template <class T>
T from_bits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

constexpr Round round_of(AscendC::RoundMode mode) { return static_cast<Round>(mode); }

// A parameter of this type takes no part in deducing T.
template <class T>
using Exactly = std::enable_if_t<true, T>;

template <class T>
inline constexpr bool kIsNumber = std::is_constructible_v<float, T>;

}  // namespace softnpu
