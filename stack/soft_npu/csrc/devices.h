// The process's devices: how many there are, which is current, and whether they may be used.
#pragma once

#include <c10/core/Device.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <optional>

namespace soft_npu::backend {

constexpr auto kNpu = c10::DeviceType::PrivateUse1;
constexpr int kMaxDevices = 128;  // c10::DeviceIndex is a signed byte.

// Follows the environment until the device is initialised.
c10::DeviceIndex device_count() noexcept;

// Fixes the device count, and throws in a child that was forked after that.
void initialize();
bool is_initialized() noexcept;
bool in_bad_fork() noexcept;

c10::DeviceIndex current_device() noexcept;

// The device's index, or the current one if it has none. Throws if there is no such device.
c10::DeviceIndex resolve_index(c10::DeviceIndex index);

// Changes torch's current device for a scope, and nothing else.
class CurrentDevice {
 public:
  explicit CurrentDevice(c10::DeviceIndex index);
  CurrentDevice(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  c10::DeviceIndex previous_;
};

// Puts this thread in a device's ACL context for a scope.
class AclDevice {
 public:
  explicit AclDevice(c10::DeviceIndex index);
  AclDevice(const AclDevice&) = delete;
  ~AclDevice();

 private:
  void* previous_ = nullptr;  // An aclrtContext, which may be the user's own.
};

const c10::impl::DeviceGuardImplInterface& npu_guard();

// Throws ACL's message, unless the status is success.
void raise_if_failed(int32_t status);

}  // namespace soft_npu::backend
