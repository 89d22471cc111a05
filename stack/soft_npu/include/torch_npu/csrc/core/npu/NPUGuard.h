// Guards that change the current device or stream until the end of a scope.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace c10_npu {

struct NPUGuard : c10::DeviceGuard {
  explicit NPUGuard(c10::Device device) : DeviceGuard(device) {}
  explicit NPUGuard(c10::DeviceIndex index) : DeviceGuard({c10::kPrivateUse1, index}) {}

  void set_device(c10::Device device) { reset_device(device); }
};

struct OptionalNPUGuard : c10::OptionalDeviceGuard {
  using OptionalDeviceGuard::OptionalDeviceGuard;
  OptionalNPUGuard() = default;
  explicit OptionalNPUGuard(std::optional<c10::DeviceIndex> index) {
    if (index) set_index(*index);
  }

  void set_device(c10::Device device) { reset_device(device); }
  void set_index(c10::DeviceIndex index) { reset_device({c10::kPrivateUse1, index}); }
};

struct NPUStreamGuard : c10::StreamGuard {
  explicit NPUStreamGuard(c10::Stream stream) : StreamGuard(stream) {}

  NPUStream original_stream() const { return NPUStream(StreamGuard::original_stream()); }
  NPUStream current_stream() const { return NPUStream(StreamGuard::current_stream()); }
};

using OptionalNPUStreamGuard = c10::OptionalStreamGuard;

struct NPUMultiStreamGuard : c10::MultiStreamGuard {
  explicit NPUMultiStreamGuard(c10::ArrayRef<NPUStream> streams)
      : MultiStreamGuard(std::vector<c10::Stream>(streams.begin(), streams.end())) {}
};

}  // namespace c10_npu
