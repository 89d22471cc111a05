// Makes an operator's outputs.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "soft_npu/torch_options.h"
#include "torch_npu/csrc/core/npu/NPUException.h"

namespace at_npu::native {

// Each result is contiguous, and not initialised.
struct OpPreparation {
  static at::Tensor apply_tensor_without_format(c10::IntArrayRef sizes,
                                                const c10::TensorOptions& options) {
    return at::empty(sizes, options);
  }

  static at::Tensor apply_tensor_without_format(const at::Tensor& like, c10::IntArrayRef sizes) {
    return at::empty(sizes, like.options());
  }

  static at::Tensor apply_tensor_without_format(const at::Tensor& like) {
    return at::empty(like.sizes(), like.options());
  }

  // Scratch memory on the current device.
  static at::Tensor unsafe_empty_workspace(uint64_t bytes) {
    return at::empty({static_cast<int64_t>(bytes)}, at::device(at::kPrivateUse1).dtype(at::kByte));
  }

  // The cubeMathType of a product: USE_HF32 or KEEP_DTYPE.
  static int8_t get_cube_math_type(bool allow_hf32) { return allow_hf32 ? 3 : 0; }

  // torch.npu.matmul.cube_math_type, or -1 if that is None.
  static int8_t get_cube_math_type() {
    const softNpuTorchOptions& options = softNpuCurrentTorchOptions;
    return options.has_cube_math_type ? options.cube_math_type : -1;
  }
};

}  // namespace at_npu::native
