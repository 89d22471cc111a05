// The format label of a storage. The bytes are plain ND whatever the label says.
#pragma once

#include <ATen/core/TensorBase.h>

namespace soft_npu {

constexpr int64_t kFormatNCHW = 0;
constexpr int64_t kFormatND = 2;

// Implemented by the device's allocator, so that a wrapper reaches it without linking the backend.
struct __attribute__((visibility("default"))) FormatLabels {
  virtual int64_t format(const void* allocation) const = 0;
  virtual void set_format(const void* allocation, int64_t format) = 0;

 protected:
  ~FormatLabels() = default;
};

inline FormatLabels& format_labels() {
  static auto* labels = dynamic_cast<FormatLabels*>(c10::GetAllocator(c10::kPrivateUse1));
  TORCH_CHECK(labels, "the npu device is not the software NPU");
  return *labels;
}

// Labels the tensor's whole storage, until that is freed or resized. An empty storage stays ND.
inline void set_npu_format(const at::TensorBase& tensor, int64_t format) {
  format_labels().set_format(tensor.storage().data(), format);
}

}  // namespace soft_npu
