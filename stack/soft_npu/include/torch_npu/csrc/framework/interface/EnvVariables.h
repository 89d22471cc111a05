// The switches of torch.npu.
#pragma once

#include "torch_npu/csrc/core/npu/NPUMacros.h"

namespace at_npu::native::env {

inline bool IsAllowMatmulHF32() { return softNpuCurrentTorchOptions.matmul_allow_hf32; }
inline bool IsAllowConvHF32() { return softNpuCurrentTorchOptions.conv_allow_hf32; }
inline bool CheckForbidInternalFormat() {
  return !softNpuCurrentTorchOptions.allow_internal_format;
}
inline bool CheckJitDisable() { return !softNpuCurrentTorchOptions.jit_compile; }

}  // namespace at_npu::native::env
