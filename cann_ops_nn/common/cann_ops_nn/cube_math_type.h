// For the wrappers of float products.
#pragma once

#include <torch_npu/csrc/framework/interface/EnvVariables.h>
#include <torch_npu/csrc/framework/utils/OpPreparation.h>

namespace cann_ops_nn {

// The cubeMathType that the switches of torch.npu.matmul ask for.
inline int8_t cube_math_type() {
  using at_npu::native::OpPreparation;
  const int8_t chosen = OpPreparation::get_cube_math_type();
  if (chosen >= 0) return chosen;
  return OpPreparation::get_cube_math_type(at_npu::native::env::IsAllowMatmulHF32());
}

}  // namespace cann_ops_nn
