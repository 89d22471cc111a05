#include "generator.h"

#include <ATen/CPUGeneratorImpl.h>

#include <array>

#include "devices.h"
#include "streams.h"

namespace soft_npu::backend {
namespace {

struct NpuGenerator final : c10::GeneratorImpl {
  at::Generator host;

  NpuGenerator(c10::DeviceIndex device, at::Generator wrapped)
      : GeneratorImpl({kNpu, device}, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)),
        host(std::move(wrapped)) {}

  // Kernels lock the wrapped generator, not this one.
  template <class Use>
  auto locked(Use use) const {
    c10::GeneratorImpl& impl = *host.unsafeGetGeneratorImpl();
    std::lock_guard lock(impl.mutex_);
    return use(impl);
  }

  // A graph would not repeat the change, so its replays would draw other numbers than were meant.
  void refuse_if_capturing(const char* change) const {
    if (!is_initialized()) return;
    const c10::Stream stream(c10::Stream::UNSAFE, device(), current_stream_id(device().index()));
    TORCH_CHECK(!is_capturing(stream), "the generator of ", device(), " cannot get a new ", change,
                " while a graph is being captured");
  }

  void set_current_seed(uint64_t seed) override {
    refuse_if_capturing("seed");
    locked([&](auto& impl) { impl.set_current_seed(seed); });
  }
  uint64_t current_seed() const override { return host.current_seed(); }
  uint64_t seed() override {
    refuse_if_capturing("seed");
    return locked([](auto& impl) { return impl.seed(); });
  }
  void set_state(const c10::TensorImpl& state) override {
    refuse_if_capturing("state");
    locked([&](auto& impl) { impl.set_state(state); });
  }
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    return locked([](auto& impl) { return impl.get_state(); });
  }
  void set_offset(uint64_t) override { get_offset(); }
  uint64_t get_offset() const override {
    TORCH_CHECK_NOT_IMPLEMENTED(
        false, "the software NPU's generator has no offset: ", "use get_state and set_state");
  }
  NpuGenerator* clone_impl() const override {
    return new NpuGenerator(device().index(), locked([&](auto&) { return host.clone(); }));
  }
};

}  // namespace

at::Generator new_generator(c10::DeviceIndex device) {
  return at::make_generator<NpuGenerator>(device < 0 ? current_device() : device,
                                          at::detail::createCPUGenerator());
}

const at::Generator& default_generator(c10::DeviceIndex device) {
  static auto& generators = *new std::array<at::Generator, kMaxDevices>;
  static std::array<std::once_flag, kMaxDevices> made;
  if (device < 0) device = current_device();
  std::call_once(made[device], [&] {
    generators[device] = new_generator(device);
    host_generator(generators[device]).seed();  // As on a card, runs differ until they are seeded.
  });
  return generators[device];
}

at::Generator host_generator(const at::Generator& generator) {
  TORCH_CHECK(generator.device().is_privateuseone(),
              "Expected a 'npu' device type for generator but found '", generator.device(), "'");
  return static_cast<NpuGenerator*>(generator.unsafeGetGeneratorImpl())->host;
}

}  // namespace soft_npu::backend
