// Moving lanes.
#pragma once

#include <utility>

#include "simd/vector.h"

namespace cann::CANN_ISA {

// Lane i of the result is lane Pick::at(i) of `a` followed by `b`. V has 32-bit lanes.
template <class Pick, class V, int... kIndex>
CANN_INLINE V shuffle(V a, V b, std::integer_sequence<int, kIndex...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Pick::at(kIndex)...);
#else
  return __builtin_shuffle(a, b, VecI{Pick::at(kIndex)...});
#endif
}
template <class Pick, class V>
CANN_INLINE V shuffle(V a, V b) {
  return shuffle<Pick>(a, b, std::make_integer_sequence<int, kLanes>{});
}

template <int kParity>
struct EveryOther {
  static constexpr int at(int i) { return 2 * i + kParity; }
};
template <int kHalf>
struct Alternate {
  static constexpr int at(int i) { return i / 2 + kHalf * kLanes / 2 + i % 2 * kLanes; }
};
template <int kDistance>
struct Exchange {
  static constexpr int at(int i) { return i ^ kDistance; }
};
// Of blocks of kSize lanes: the even (or odd) ones of `a` and `b`, in turn.
template <int kSize, int kParity>
struct AlternateBlocks {
  static constexpr int at(int i) {
    return (i & ~kSize) + kParity * kSize + (i & kSize ? kLanes : 0);
  }
};

// Consecutive elements to {even ones, odd ones}, and back.
CANN_INLINE Pair deinterleave(Pair p) {
  return {shuffle<EveryOther<0>>(p.first, p.second), shuffle<EveryOther<1>>(p.first, p.second)};
}
CANN_INLINE Pair interleave(Pair p) {
  return {shuffle<Alternate<0>>(p.first, p.second), shuffle<Alternate<1>>(p.first, p.second)};
}

// Lane i swaps with lane i ^ kDistance.
template <int kDistance, class V>
CANN_INLINE V exchange(V v) {
  return shuffle<Exchange<kDistance>>(v, v);
}

// Swaps the fields of `a` that lie kShift bits above the mask with those of `b` that lie in it.
template <int kShift, uint32_t kMask>
CANN_INLINE void swap_fields(VecU& a, VecU& b) {
  // In this form the compiler finds AVX-512's one instruction for it.
  const auto blend = [](VecU inside, VecU outside)
                         CANN_INLINE_LAMBDA { return outside ^ ((inside ^ outside) & kMask); };
  const VecU low = blend(a, b << kShift);
  b = blend(a >> kShift, b);
  a = low;
}

// In each lane, transposes the square of four vectors by four bytes.
CANN_INLINE void transpose_bytes(VecU* four) {
  swap_fields<8, 0x00FF00FF>(four[0], four[1]);
  swap_fields<8, 0x00FF00FF>(four[2], four[3]);
  swap_fields<16, 0x0000FFFF>(four[0], four[2]);
  swap_fields<16, 0x0000FFFF>(four[1], four[3]);
}

// Transposes a square of kLanes vectors in place.
template <int kSize = kLanes / 2, class V>
CANN_INLINE void transpose(V (&rows)[kLanes]) {
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) {
    if (i & kSize) continue;
    const V a = rows[i], b = rows[i | kSize];
    rows[i] = shuffle<AlternateBlocks<kSize, 0>>(a, b);
    rows[i | kSize] = shuffle<AlternateBlocks<kSize, 1>>(a, b);
  }
  if constexpr (kSize > 1) transpose<kSize / 2>(rows);
}

}  // namespace cann::CANN_ISA
