// What torch's device-neutral code and its profiler ask of an accelerator.
#include <ATen/core/GeneratorForPrivateuseone.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/util/ApproximateClock.h>
#include <torch/csrc/profiler/stubs/base.h>

#include "allocators.h"
#include "copies.h"
#include "devices.h"
#include "generator.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

// Which of these are virtual depends on torch's version, so none says `override`.
struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const { return true; }
  bool isAvailable() const { return device_count() > 0; }
  bool hasPrimaryContext(c10::DeviceIndex) const { return is_initialized(); }
  c10::DeviceIndex deviceCount() const { return device_count(); }
  c10::DeviceIndex getCurrentDevice() const { return current_device(); }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex i) const {
    return default_generator(i);
  }
  at::Generator getNewGenerator(c10::DeviceIndex i) const { return new_generator(i); }
  bool isPinnedPtr(const void* data) const { return is_pinned(data); }
  c10::Allocator* getPinnedMemoryAllocator() const { return pinned_allocator(); }
  c10::Device getDeviceFromPtr(void*) const { return {kNpu, current_device()}; }

  void resizePrivateUse1Bytes(const c10::Storage& storage, size_t bytes) const {
    resize_storage(storage, bytes);
  }
};

// An operator has finished when it returns, so its time on the device is its time on the host.
struct Profiler final : torch::profiler::impl::ProfilerStubs {
  using Event = torch::profiler::impl::ProfilerVoidEventStub;

  void record(c10::DeviceIndex* device, Event* event, int64_t* cpu_ns) const override {
    const int64_t now = c10::getTime();
    if (device) *device = current_device();
    if (cpu_ns) *cpu_ns = now;
    *event = std::make_shared<int64_t>(now);
  }

  float elapsed(const Event* start, const Event* end) const override {
    const auto ns = [](const Event* event) { return *static_cast<const int64_t*>(event->get()); };
    return static_cast<float>(ns(end) - ns(start)) / 1000;
  }

  bool enabled() const override { return true; }
  void onEachDevice(std::function<void(int)> visit) const override { visit(current_device()); }
  void mark(const char*) const override {}
  void rangePush(const char*) const override {}
  void rangePop() const override {}
  void synchronize() const override {}
};

}  // namespace

void register_hooks() {
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  torch::profiler::impl::registerPrivateUse1Methods(new Profiler);
#if !SOFT_NPU_TORCH_FROM(2, 7)
  static at::_GeneratorRegister generators(new_generator);  // Later versions ask the hooks.
#endif
}

}  // namespace soft_npu::backend
