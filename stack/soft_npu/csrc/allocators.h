// The allocators that torch sees: the device's, the pinned one, and the CPU's inside a fallback.
#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/Stream.h>

namespace soft_npu::backend {

// Allocates on the current device.
c10::Allocator* device_allocator();

c10::Allocator* pinned_allocator();
bool is_pinned(const void* data);

// While one is alive, what this thread allocates on the CPU is the given device's memory. A CPU
// kernel's results then become npu tensors with no copy, and reuse cached pages.
class HostAllocatesOnDevice {
 public:
  explicit HostAllocatesOnDevice(c10::DeviceIndex device);
  HostAllocatesOnDevice(const HostAllocatesOnDevice&) = delete;
  ~HostAllocatesOnDevice();

 private:
  c10::DeviceIndex previous_;
};

bool is_device_memory(const c10::DataPtr& data);

// Once this memory is freed, its reuse waits for what the stream holds then.
void record_stream(const void* data, c10::Stream stream);

// As on a card, the host first waits for the current device.
void empty_cache();

}  // namespace soft_npu::backend
