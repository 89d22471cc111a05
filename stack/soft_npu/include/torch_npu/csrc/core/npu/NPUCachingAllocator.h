// The allocator behind the device's tensors.
#pragma once

#include <c10/core/Allocator.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace c10_npu::NPUCachingAllocator {

inline c10::Allocator* get() { return c10::GetAllocator(c10::kPrivateUse1); }

// As Tensor.record_stream: the memory is not reused until the stream's work on it is done.
inline void recordStream(const c10::DataPtr& memory, NPUStream stream) {
  soft_npu::StreamHandles::instance().recordDataPtrOnStream(memory, stream.unwrap());
}

}  // namespace c10_npu::NPUCachingAllocator
