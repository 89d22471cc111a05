// Starting SIMT threads, and what they do together.
#pragma once

#include "../api/numbers.h"
#include "../engine/threads.h"

struct dim3 : softnpu::Extent {
  constexpr dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1)
      : Extent{width, height, depth} {}
};

using softnpu::blockDim;
using softnpu::blockIdx;
using softnpu::gridDim;
using softnpu::threadIdx;
inline constexpr int32_t warpSize = softnpu::kWarpSize;

namespace softnpu {

// The first argument of a call that starts threads, with the caller's line.
struct ThreadCount {
  ThreadCount(dim3 of, Site at = here()) : extent(of), site(at) {}

  Extent extent;
  Site site;
};

template <auto kFunction, class... Arguments>
void start_threads(const ThreadCount& count, Arguments&... arguments) {
  auto body = [&] { kFunction(arguments...); };
  const auto call = [](void* context) { (*static_cast<decltype(body)*>(context))(); };
  run_threads({"asc_vf_call", count.site}, count.extent, call, &body);
}

template <int kAxis>
constexpr uint32_t along(const Extent& extent) {
  return kAxis == 0 ? extent.x : kAxis == 1 ? extent.y : extent.z;
}

inline int lane_in_warp() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % kWarpSize;
}

// The value of another lane, or this one's own if that is outside its group of `width`.
template <class T>
T value_of_lane(T value, int lane, int width, Site site) {
  uint64_t values[kWarpSize];
  share_in_warp({"asc_shfl", site}, to_bits(value), values);
  const bool same_group = lane >= 0 && lane / width == lane_in_warp() / width;
  return same_group ? from_bits<T>(values[lane]) : value;
}

template <class T, class F>
T fold_warp(T value, F combine, Site site) {
  uint64_t values[kWarpSize];
  uint32_t lanes = share_in_warp({"asc_reduce", site}, to_bits(value), values);
  T total = from_bits<T>(values[__builtin_ctz(lanes)]);
  while ((lanes &= lanes - 1) != 0)
    total = combine(total, from_bits<T>(values[__builtin_ctz(lanes)]));
  return total;
}

}  // namespace softnpu

template <auto kFunction, class... Arguments>
void asc_vf_call(softnpu::ThreadCount count, Arguments&&... arguments) {
  softnpu::start_threads<kFunction>(count, arguments...);
}
// With no count of threads, it calls a function on registers.
template <auto kFunction, class First, class... Arguments,
          class = std::enable_if_t<!std::is_same_v<std::decay_t<First>, dim3>>>
void asc_vf_call(First&& first, Arguments&&... arguments) {
  kFunction(first, arguments...);
}
template <auto kFunction>
void asc_vf_call() {
  kFunction();
}

inline void asc_syncthreads(SOFT_NPU_SITE) { softnpu::thread_barrier({"asc_syncthreads", site}); }
inline void __syncthreads(SOFT_NPU_SITE) { asc_syncthreads(site); }
inline void asc_threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { asc_threadfence(); }
inline void asc_threadfence_block() {}

template <class T>
T asc_shfl(T value, int lane, int width = warpSize, SOFT_NPU_SITE) {
  const int first = softnpu::lane_in_warp() / width * width;
  return softnpu::value_of_lane(value, first + lane % width, width, site);
}
template <class T>
T __shfl(T value, int lane, int width = warpSize, SOFT_NPU_SITE) {
  return asc_shfl(value, lane, width, site);
}
template <class T>
T asc_shfl_up(T value, int distance, int width = warpSize, SOFT_NPU_SITE) {
  return softnpu::value_of_lane(value, softnpu::lane_in_warp() - distance, width, site);
}
template <class T>
T asc_shfl_down(T value, int distance, int width = warpSize, SOFT_NPU_SITE) {
  return softnpu::value_of_lane(value, softnpu::lane_in_warp() + distance, width, site);
}
template <class T>
T asc_shfl_xor(T value, int flipped, int width = warpSize, SOFT_NPU_SITE) {
  return softnpu::value_of_lane(value, softnpu::lane_in_warp() ^ flipped, width, site);
}

template <class T>
T asc_reduce_add(T value, SOFT_NPU_SITE) {
  return softnpu::fold_warp(value, [](T a, T b) { return a + b; }, site);
}
template <class T>
T asc_reduce_max(T value, SOFT_NPU_SITE) {
  return softnpu::fold_warp(value, [](T a, T b) { return a < b ? b : a; }, site);
}
template <class T>
T asc_reduce_min(T value, SOFT_NPU_SITE) {
  return softnpu::fold_warp(value, [](T a, T b) { return b < a ? b : a; }, site);
}
inline uint32_t asc_ballot(int holds, SOFT_NPU_SITE) {
  return asc_reduce_add(uint32_t{holds != 0} << softnpu::lane_in_warp(), site);
}
inline int asc_any(int holds, SOFT_NPU_SITE) { return asc_ballot(holds, site) != 0; }
inline int asc_all(int holds, SOFT_NPU_SITE) { return !asc_any(!holds, site); }

namespace AscendC::Simt {

using Dim3 = dim3;

template <auto kFunction, class... Arguments>
void VF_CALL(softnpu::ThreadCount count, Arguments&&... arguments) {
  softnpu::start_threads<kFunction>(count, arguments...);
}

template <int kAxis = 0>
uint32_t GetThreadIdx() {
  return softnpu::along<kAxis>(threadIdx);
}
template <int kAxis = 0>
uint32_t GetThreadNum() {
  return softnpu::along<kAxis>(blockDim);
}
// Where both are in sight, AscendC's own GetBlockIdx() wins over these templates.
template <int kAxis = 0>
uint32_t GetBlockIdx() {
  return kAxis == 0 ? softnpu::block_index() : 0;
}
template <int kAxis = 0>
uint32_t GetBlockNum() {
  return kAxis == 0 ? softnpu::block_count() : 1;
}

constexpr int32_t GetWarpSize() { return warpSize; }
inline void ThreadBarrier(SOFT_NPU_SITE) { asc_syncthreads(site); }
inline void ThreadFence() { asc_threadfence(); }

}  // namespace AscendC::Simt
