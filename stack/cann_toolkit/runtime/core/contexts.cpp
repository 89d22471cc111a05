// Contexts, and the references that keep a device's default context alive.
#include <pthread.h>

#include <mutex>

#include "common/status.h"
#include "runtime/core/determinism.h"
#include "runtime/core/state.h"
#include "runtime/order/calls.h"
#include "soft_npu/host.h"
#include "soft_npu/streams.h"

namespace cann::runtime {
namespace {

using Contexts = HandlePool<Context>;

struct Device {
  std::atomic<void*> context{nullptr};
  std::atomic<bool> is_held{false};  // By softNpuHoldDevice.
  int64_t references = 0;            // From aclrtSetDevice.
};

thread_local void* current = nullptr;
std::atomic<int32_t> default_device{-1};
Device devices[kMaxDevices];
std::mutex devices_mutex;

void lock_devices() { devices_mutex.lock(); }
void unlock_devices() { devices_mutex.unlock(); }
[[maybe_unused]] const int fork_handlers =
    pthread_atfork(lock_devices, unlock_devices, unlock_devices);

void* new_context(int32_t device, bool is_default) {
  return Contexts::create([&](Context& context) {
    context.device = device;
    context.is_default = is_default;
    for (auto& option : context.options) option = Context::kUnset;
    context.default_stream = nullptr;  // It is made at its first use.
  });
}

// The caller holds the lock.
void* default_context(int32_t device) {
  if (devices[device].context == nullptr) devices[device].context = new_context(device, true);
  return devices[device].context;
}

// All the threads that get the default device share one reference.
void enter_default_device(int32_t device) {
  std::lock_guard lock(devices_mutex);
  if (devices[device].context == nullptr) ++devices[device].references;
  current = default_context(device);
}

// Gives the context if that was its last reference, and otherwise null.
void* drop_reference(Device& device, bool by_force) {
  std::lock_guard lock(devices_mutex);
  if (device.references > 0) --device.references;
  if (!by_force && (device.references > 0 || device.is_held)) return nullptr;
  device.references = 0;
  device.is_held = false;
  return device.context.exchange(nullptr);
}

}  // namespace

template <>
Context* find<Context>(void* handle) {
  return Contexts::find(handle);
}

std::atomic<bool>& initialised() {
  static std::atomic<bool> flag{false};
  return flag;
}

std::atomic<bool>& finalised() {
  static std::atomic<bool> flag{false};
  return flag;
}

aclError check_device(const char* who, int32_t device) {
  const auto count = device_count();
  if (!count) return ACL_ERROR_INVALID_PARAM;
  if (device >= 0 && device < *count) return ACL_SUCCESS;
  if (*count == 0) {
    return report(ACL_ERROR_RT_NO_DEVICE, who, "deviceId is ", device,
                  ", but 0 devices are visible. The ids in ASCEND_RT_VISIBLE_DEVICES must ascend, "
                  "and be below SOFT_NPU_DEVICE_COUNT");
  }
  return report(ACL_ERROR_RT_INVALID_DEVICEID, who, "deviceId is ", device, ", but ", *count,
                " devices are visible");
}

void* create_context(int32_t device) { return new_context(device, false); }

aclError destroy_context(const char* who, void* handle) {
  if (!Contexts::destroy(handle)) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "context was destroyed, or never made");
  }
  return destroy_streams_of(handle);
}

void acquire_device(int32_t device) {
  std::lock_guard lock(devices_mutex);
  ++devices[device].references;
  current = default_context(device);
}

aclError release_device(const char* who, int32_t device, bool by_force) {
  void* const context = drop_reference(devices[device], by_force);
  return context != nullptr ? destroy_context(who, context) : ACL_SUCCESS;
}

void set_default_device(int32_t device) { default_device = device; }

Context* current_context() {
  if (Context* context = Contexts::find(current)) return context;
  const int32_t device = default_device;
  if (device < 0) return nullptr;
  enter_default_device(device);
  return Contexts::find(current);
}

void* current_context_handle() { return current; }

void set_current_context(void* handle) { current = handle; }

aclError report_no_context(const char* who) {
  return report(ACL_ERROR_RT_CONTEXT_NULL, who,
                "this thread has no context; call aclrtSetDevice first");
}

}  // namespace cann::runtime

using namespace cann::runtime;

void softNpuHoldDevice(int32_t device) {
  if (device < 0 || device >= kMaxDevices) return;
  if (!devices[device].is_held) {
    std::lock_guard lock(devices_mutex);
    default_context(device);
    devices[device].is_held = true;
  }
  current = devices[device].context;
}

bool softNpuIsDeterministic() {
  if (DeterministicScope::is_active()) return true;
  const Context* context = current_context();
  return context != nullptr && context->options[ACL_OPT_DETERMINISTIC] > 0;
}
