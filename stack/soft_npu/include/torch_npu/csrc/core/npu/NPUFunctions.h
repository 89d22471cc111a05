// The number of devices, and which one is current.
#pragma once

#include <soft_npu/stream_handles.h>

#include "torch_npu/csrc/core/npu/NPUException.h"

namespace c10_npu {

inline c10::DeviceIndex device_count() noexcept {
  const bool is_registered = c10::impl::hasDeviceGuardImpl(c10::kPrivateUse1);
  return is_registered ? soft_npu::StreamHandles::instance().deviceCount() : 0;
}

inline c10::DeviceIndex current_device() {
  return soft_npu::StreamHandles::instance().getDevice().index();
}

inline void set_device(c10::DeviceIndex device) {
  soft_npu::StreamHandles::instance().setDevice({c10::kPrivateUse1, device});
}

inline aclError GetDevice(int32_t* device) {
  *device = current_device();
  return ACL_SUCCESS;
}

inline aclError SetDevice(c10::DeviceIndex device) {
  if (device < 0 || device >= device_count()) return ACL_ERROR_RT_INVALID_DEVICEID;
  set_device(device);
  return ACL_SUCCESS;
}

// Returns the device that was current.
inline int ExchangeDevice(int device) {
  const c10::Device wanted(c10::kPrivateUse1, static_cast<c10::DeviceIndex>(device));
  return soft_npu::StreamHandles::instance().exchangeDevice(wanted).index();
}

inline void device_synchronize() {
  soft_npu::StreamHandles::instance().synchronizeDevice(current_device());
}

}  // namespace c10_npu
