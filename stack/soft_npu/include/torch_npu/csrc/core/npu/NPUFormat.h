// The aclFormat of a tensor's storage.
#pragma once

#include <soft_npu/format_labels.h>

#include <vector>

namespace at_npu::native {

inline int64_t get_npu_format(const at::TensorBase& tensor) {
  return soft_npu::format_labels().format(tensor.storage().data());
}

// A caller would describe a labelled tensor's bytes as tiles, and get wrong values in silence.
inline std::vector<int64_t> get_npu_storage_sizes(const at::TensorBase& tensor) {
  const int64_t format = get_npu_format(tensor);
  TORCH_CHECK(format == soft_npu::kFormatND || format == soft_npu::kFormatNCHW,
              "get_npu_storage_sizes: the tensor has format ", format,
              ", whose tiles the software NPU does not lay out. Cast it to ND (2) first");
  return tensor.sizes().vec();
}

}  // namespace at_npu::native
