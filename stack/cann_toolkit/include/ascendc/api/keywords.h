// What Ascend C adds to C++. On a CPU there is one kind of code and one address space.
#pragma once

#include <type_traits>

#include "../engine/core.h"

#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#define __CCE_AICORE__ 220
#endif
#ifndef SOFT_NPU_AUTO_SYNC
#define SOFT_NPU_AUTO_SYNC 1
#endif

#define __global__
#define __aicore__
#define __host__
#define __host_aicore__
#define __vector__
#define __cube__
#define __mix__(cubes, vectors)
#define __schedmode__(mode)
#define __forceinline__ inline
#define __BLOCK_LOCAL__ thread_local

#define __gm__
#define __ubuf__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __tiling_data_ptr__ const
#define GM_ADDR __gm__ uint8_t*

#define __simd_vf__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__
#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(threads)
#define LAUNCH_BOUND(threads)

// The last parameter of each call of the API, which tells the checker the caller's line.
#define SOFT_NPU_SITE ::softnpu::Site site = ::softnpu::here()

// A kernel may pass a call such as Add as a pointer to a function, whose type has no SOFT_NPU_SITE.
// This overload serves that. No ordinary call can choose it, since none can deduce Void.
#define SOFT_NPU_ADDRESSABLE(Name)                                                \
  template <class T = void, bool kOption = false, class Void, class... Arguments, \
            class = std::enable_if_t<std::is_void_v<Void>>>                       \
  Void Name(Arguments... arguments) {                                             \
    Name(arguments..., ::softnpu::here());                                        \
  }

namespace AscendC {
inline constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}  // namespace AscendC

inline constexpr int32_t g_coreType = AscendC::AIV;
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
};

namespace softnpu {

constexpr bool needs_cube(KernelMetaType type) {
  return type == KERNEL_TYPE_AIC_ONLY || type == KERNEL_TYPE_MIX_AIC_1_0 ||
         type == KERNEL_TYPE_MIX_AIC_1_1 || type == KERNEL_TYPE_MIX_AIC_1_2;
}

}  // namespace softnpu

// An operator's build fixes the key. In a program it is known only at run time.
#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR ::softnpu::tiling_key()
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

#define KERNEL_TASK_TYPE_DEFAULT(type) \
  ::softnpu::declare_kernel_type(::softnpu::needs_cube(type), false, ::softnpu::here())
#define KERNEL_TASK_TYPE(key, type) \
  if (TILING_KEY_IS(key))           \
  ::softnpu::declare_kernel_type(::softnpu::needs_cube(type), true, ::softnpu::here())
