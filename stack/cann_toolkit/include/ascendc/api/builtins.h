// The global names that a card's compiler supplies.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <cfloat>
#include <climits>

#include "numbers.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// With two type parameters these lose to std::min, and to a kernel's own, where both are in sight.
template <class A, class B, class = std::enable_if_t<softnpu::kIsNumber<A>>>
constexpr std::common_type_t<A, B> min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B, class = std::enable_if_t<softnpu::kIsNumber<A>>>
constexpr std::common_type_t<A, B> max(A a, B b) {
  return a < b ? b : a;
}

namespace softnpu {

// A variable whose value belongs to the core that reads it.
template <int64_t (*kRead)()>
struct CoreVariable {
  operator int64_t() const { return kRead(); }
};

}  // namespace softnpu

inline constexpr softnpu::CoreVariable<softnpu::block_index> block_idx;
inline constexpr softnpu::CoreVariable<softnpu::block_count> block_num;

inline int64_t get_block_idx() { return softnpu::block_index(); }
inline int64_t get_block_num() { return softnpu::block_count(); }
inline int64_t get_subblockid() { return 0; }
inline int64_t get_subblockdim() { return 1; }
inline int64_t get_acc_val() { return softnpu::settings().last_sum; }
inline int64_t get_max_min_cnt() {
  return softnpu::settings().last_index << 32 | softnpu::settings().last_sum;
}
inline int64_t get_ctrl() { return softnpu::settings().control; }
inline void set_ctrl(uint64_t word) { softnpu::settings().control = word; }
inline uint64_t sbitset0(uint64_t word, int bit) { return word & ~(uint64_t{1} << bit); }
inline uint64_t sbitset1(uint64_t word, int bit) { return word | uint64_t{1} << bit; }
inline int64_t clz(uint64_t word) { return word == 0 ? 64 : __builtin_clzll(word); }
inline int64_t bcnt1(uint64_t word) { return __builtin_popcountll(word); }
inline int64_t bcnt0(uint64_t word) { return __builtin_popcountll(~word); }
inline void __builtin_cce_dcci(const void*, uint64_t, uint64_t = 0) {}
#define PRELOAD(lines)
inline void trap(SOFT_NPU_SITE) { softnpu::trap({"trap", site}, "stops the kernel"); }
