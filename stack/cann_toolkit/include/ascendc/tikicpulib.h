// The interface of CANN's CPU debugger: a kernel is launched from plain C++, with no device.
#pragma once

#include "kernel_operator.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace softnpu {
inline uint64_t debugger_tiling_key = 0;
}  // namespace softnpu

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t bytes) { return softnpu::allocate_global(bytes); }
inline void GmFree(void* address) { softnpu::free_global(address); }
// Every block is one vector core. KERNEL_TASK_TYPE refuses a kernel that needs more.
inline void SetKernelMode(KernelMode) {}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) (::softnpu::debugger_tiling_key = (key))
#define ICPU_RUN_KF(kernel, blocks, ...) \
  ::softnpu::with_launch(                                                                        \
      #kernel, blocks, [&](auto&... softnpu_arguments) { kernel(softnpu_arguments...); },        \
      [](softNpuKernelLaunch softnpu_launch) {                                                   \
        softnpu_launch.tilingKey = ::softnpu::debugger_tiling_key;                               \
        ::softnpu::launch_or_exit(softnpu_launch);                                               \
      },                                                                                         \
      ##__VA_ARGS__)
