#include "devices.h"

#include <acl/acl.h>
#include <pthread.h>
#include <soft_npu/stream_handles.h>

#include <algorithm>
#include <atomic>

#include "allocators.h"
#include "collectives.h"
#include "registration.h"
#include "streams.h"

namespace torch::autograd {
TORCH_API int get_current_graph_task_id();  // Its header includes the whole autograd engine.
}

namespace soft_npu::backend {
namespace {

std::atomic<int> fixed_count{-1};
std::atomic<bool> forked_after_use{false};
thread_local c10::DeviceIndex current_index = 0;

// torch's streams are ACL's (streams.h), and the pointer in a torch event is an aclrtEvent.
class Guard final : public StreamHandles {
 public:
  c10::DeviceType type() const override { return kNpu; }
  c10::DeviceIndex deviceCount() const noexcept override { return device_count(); }
  c10::Device getDevice() const override { return {kNpu, current_index}; }
  void setDevice(c10::Device device) const override { select(resolve_index(device.index())); }

  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.has_index()) select(device.index());
  }

  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device previous = getDevice();
    setDevice(device);
    return previous;
  }

  c10::Stream getStream(c10::Device device) const noexcept override {
    const auto index = device.index() >= 0 ? device.index() : current_index;
    select(current_index);  // A new thread has no ACL device yet.
    return stream(index, current_stream_id(index));
  }

  c10::Stream getDefaultStream(c10::Device device) const override {
    return stream(resolve_index(device.index()), kDefaultStream);
  }

  c10::Stream getNewStream(c10::Device device, int /*priority*/) const override {
    const auto index = resolve_index(device.index());
    return stream(index, next_side_stream(index));
  }

  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*high_priority*/) const override {
    return getNewStream(device, 0);
  }

  c10::Stream exchangeStream(c10::Stream next) const noexcept override {
    const auto index = next.device_index() >= 0 ? next.device_index() : current_index;
    return stream(index, std::exchange(current_stream_id(index), next.id()));
  }

  void* handle_of(c10::Stream stream) const override { return acl_stream(stream); }

  // Older releases of torch lack these two, so they do not say `override`.
  void* getStreamNativeHandle(const c10::Stream stream) const { return handle_of(stream); }
  bool isStreamCapturing(const c10::Stream& stream) const { return is_capturing(stream); }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex,
              c10::EventFlag) const override {
    const AclDevice in_its_context(stream.device_index());
    if (*event == nullptr) raise_if_failed(aclrtCreateEvent(event));
    raise_if_failed(aclrtRecordEvent(*event, handle_of(stream)));
  }

  // An event that was never recorded is null, and orders nothing.
  void block(void* event, const c10::Stream& stream) const override {
    if (event == nullptr) return;
    const AclDevice in_its_context(stream.device_index());
    raise_if_failed(aclrtStreamWaitEvent(handle_of(stream), event));
  }

  void synchronizeEvent(void* event) const override {
    initialize();
    if (event) raise_if_failed(aclrtSynchronizeEvent(event));
  }

  bool queryEvent(void* event) const override {
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
    if (event) raise_if_failed(aclrtQueryEventStatus(event, &status));
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
  }

  double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
    TORCH_CHECK(start && end, "elapsed_time: both events must have been recorded");
    synchronizeEvent(start);
    synchronizeEvent(end);
    float milliseconds;
    raise_if_failed(aclrtEventElapsedTime(&milliseconds, start, end));
    return milliseconds;
  }

  void destroyEvent(void* event, c10::DeviceIndex) const noexcept override {
    if (event) aclrtDestroyEvent(event);
  }

  void synchronizeStream(const c10::Stream& stream) const override {
    raise_if_failed(softNpuWaitOnHost("Stream.synchronize", handle_of(stream)));
  }

  bool queryStream(const c10::Stream& stream) const override {
    const AclDevice in_its_context(stream.device_index());
    aclrtStreamStatus status;
    raise_if_failed(aclrtStreamQuery(handle_of(stream), &status));
    return status == ACL_STREAM_STATUS_COMPLETE;
  }

  void synchronizeDevice(c10::DeviceIndex index) const override {
    const AclDevice in_its_context(index);
    finish_collectives(resolve_index(index));
    raise_if_failed(aclrtSynchronizeDevice());
  }

  void recordDataPtrOnStream(const c10::DataPtr& data, const c10::Stream& stream) const override {
    record_stream(data.get(), stream);
  }

 private:
  static void select(c10::DeviceIndex index) noexcept {
    current_index = index;
    if (index < device_count()) softNpuHoldDevice(index);
  }

  static c10::Stream stream(c10::DeviceIndex index, c10::StreamId id) {
    return c10::Stream(c10::Stream::UNSAFE, {kNpu, index}, id);
  }
};

}  // namespace

c10::DeviceIndex device_count() noexcept {
  if (is_initialized()) return static_cast<c10::DeviceIndex>(fixed_count);
  uint32_t count = 0;
  if (aclrtGetDeviceCount(&count) != ACL_SUCCESS) return 0;
  return static_cast<c10::DeviceIndex>(std::min<uint32_t>(count, kMaxDevices - 1));
}

void initialize() {
  TORCH_CHECK(!forked_after_use,
              "Cannot re-initialize NPU in forked subprocess. The parent had already used the "
              "device: start this process with the 'spawn' method instead.");
  if (is_initialized()) return;
  const int count = device_count();
  TORCH_CHECK(count > 0,
              "there is no npu device: check ASCEND_RT_VISIBLE_DEVICES and SOFT_NPU_DEVICE_COUNT");
  softNpuHoldDevice(current_index);
  fixed_count = count;
}

bool is_initialized() noexcept { return fixed_count >= 0; }

bool in_bad_fork() noexcept { return forked_after_use; }

c10::DeviceIndex current_device() noexcept { return current_index; }

c10::DeviceIndex resolve_index(c10::DeviceIndex index) {
  initialize();
  if (index == -1) return current_index;
  const int wanted = static_cast<uint8_t>(index);  // torch parses "npu:200" into a signed byte.
  TORCH_CHECK(wanted < fixed_count, "invalid device npu:", wanted, ": the device count is ",
              fixed_count.load());
  return index;
}

CurrentDevice::CurrentDevice(c10::DeviceIndex index)
    : previous_(std::exchange(current_index, resolve_index(index))) {}

CurrentDevice::~CurrentDevice() { current_index = previous_; }

AclDevice::AclDevice(c10::DeviceIndex index) {
  index = resolve_index(index);
  if (aclrtGetCurrentContext(&previous_) != ACL_SUCCESS)
    aclGetRecentErrMsg();  // Having none is fine.
  softNpuHoldDevice(index);
}

AclDevice::~AclDevice() {
  if (previous_ != nullptr) {
    aclrtSetCurrentContext(previous_);
  } else {
    softNpuHoldDevice(current_index);
  }
}

const c10::impl::DeviceGuardImplInterface& npu_guard() { return StreamHandles::instance(); }

void raise_if_failed(int32_t status) {
  if (status == ACL_SUCCESS) return;
  const char* message = aclGetRecentErrMsg();
  TORCH_CHECK(false, message ? message : c10::str("ACL returned ", status));
}

void register_devices() {
  static c10::impl::DeviceGuardImplRegistrar registrar(kNpu, new Guard);
  // Backward runs without the GIL, and must not fight other threads for it at every operator.
  softNpuSetLineScope(torch::autograd::get_current_graph_task_id);
  pthread_atfork(nullptr, nullptr, [] { forked_after_use = is_initialized(); });
}

}  // namespace soft_npu::backend
