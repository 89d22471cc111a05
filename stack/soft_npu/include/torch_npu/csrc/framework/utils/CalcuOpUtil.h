// Small questions about an operator's arguments.
#pragma once

#include <ATen/core/Tensor.h>

#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/framework/utils/OpPreparation.h"

namespace at_npu::native {

struct CalcuOpUtil {
  static int64_t GetTensorNpuFormat(const at::Tensor& tensor) { return get_npu_format(tensor); }

  static int8_t GetCubeMathType(bool allow_hf32) {
    return OpPreparation::get_cube_math_type(allow_hf32);
  }

  static bool IsScalarWrappedToTensor(const at::Tensor& tensor) {
    return tensor.unsafeGetTensorImpl()->is_wrapped_number() && !tensor.is_privateuseone();
  }
};

}  // namespace at_npu::native
