// Arithmetic and casts on the scalar unit.
#pragma once

#include "traits.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

template <class T>
constexpr float ToFloat(const T& value) {
  return static_cast<float>(value);
}
constexpr float Cast(bfloat16_t value) { return value; }
inline bfloat16_t Cast(float value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return value; }

template <class From, class To, RoundMode kMode>
To ScalarCast(From value) {
  using namespace softnpu;
  return from_bits<To>(
      cast_scalar(to_bits(value), kTypeOf<From>, kTypeOf<To>, round_of(kMode), Overflow::kUsual));
}

template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t word) {
  return __builtin_popcountll(kBit ? word : ~word);
}
// The lowest bit that has that value, or -1.
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t word) {
  return __builtin_ffsll(kBit ? word : ~word) - 1;
}
inline int64_t ScalarCountLeadingZero(uint64_t word) {
  return word == 0 ? 64 : __builtin_clzll(word);
}
inline int64_t CountBitsCntSameAsSignBit(int64_t word) {
  return word == 0 || word == -1 ? -1 : __builtin_clrsbll(word);
}

template <int kBit>
int64_t GetBitCount(uint64_t word) {
  return ScalarGetCountOfValue<kBit>(word);
}
template <int kBit>
int64_t GetSFFValue(uint64_t word) {
  return ScalarGetSFFValue<kBit>(word);
}
inline int64_t CountLeadingZero(uint64_t word) { return ScalarCountLeadingZero(word); }

template <class T, class U>
T GetScalarBitcodeValue(U value) {
  return softnpu::from_bits<T>(softnpu::to_bits(value));
}

}  // namespace AscendC
