#include "allocators.h"

#include <c10/core/CPUAllocator.h>
#include <soft_npu/format_labels.h>
#include <soft_npu/host.h>

#include <cstring>

#include "pool.h"
#include "registration.h"
#include "streams.h"

namespace soft_npu::backend {
namespace {

thread_local c10::DeviceIndex host_allocation_device = -1;

void release_to_pool(void* data) { Pool::instance().release(data); }

c10::DataPtr allocate_from_pool(c10::DeviceIndex device, size_t bytes, c10::Device label,
                                aclrtStream stream) {
  void* data = bytes ? Pool::instance().allocate(device, bytes, stream) : nullptr;
  return {data, data, release_to_pool, label};
}

// From torch 2.9 on, torch.accelerator asks the allocator for statistics. That base class grows
// with each release, so its methods below carry no `override`.
#if SOFT_NPU_TORCH_FROM(2, 9)
using DeviceAllocatorBase = c10::DeviceAllocator;
#else
using DeviceAllocatorBase = c10::Allocator;
#endif

struct NpuAllocator final : DeviceAllocatorBase, FormatLabels {
  c10::DataPtr allocate(size_t bytes) override {
    const auto device = resolve_index(-1);
    c10::DataPtr data =
        allocate_from_pool(device, bytes, {kNpu, device}, current_acl_stream(device));
    if (bytes && softNpuIsStrict()) std::memset(data.get(), 0xFF, bytes);  // NaN, or all bits set.
    return data;
  }

  c10::DeleterFnPtr raw_deleter() const override { return release_to_pool; }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  int64_t format(const void* data) const override { return Pool::instance().format(data); }

  void set_format(const void* data, int64_t format) override {
    Pool::instance().set_format(data, format);
  }

  bool initialized() { return is_initialized(); }
  void emptyCache(std::pair<unsigned long long, unsigned long long>) { empty_cache(); }
  void recordStream(const c10::DataPtr& data, c10::Stream stream) {
    record_stream(data.get(), stream);
  }
  DeviceStats getDeviceStats(c10::DeviceIndex i) {
    return Pool::instance().stats(resolve_index(i));
  }
  void resetPeakStats(c10::DeviceIndex i) { Pool::instance().reset_peaks(resolve_index(i)); }
  void resetAccumulatedStats(c10::DeviceIndex i) {
    Pool::instance().reset_totals(resolve_index(i));
  }
  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex i) {
    return {Pool::instance().free_bytes(resolve_index(i)), Pool::instance().capacity()};
  }
};

// Takes the place of torch's CPU allocator, and defers to it outside HostAllocatesOnDevice.
struct CpuAllocator final : c10::Allocator {
  static inline c10::Allocator* original = nullptr;

  c10::DataPtr allocate(size_t bytes) override {
    if (host_allocation_device < 0) return original->allocate(bytes);
    return allocate_from_pool(host_allocation_device, bytes, c10::Device(c10::kCPU), nullptr);
  }

  // oneDNN frees through this, whichever of the two the memory came from.
  c10::DeleterFnPtr raw_deleter() const override {
    return [](void* data) {
      if (!Pool::instance().release(data)) original->raw_deallocate(data);
    };
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

c10::Allocator* device_allocator() {
  static auto* allocator = new NpuAllocator;
  return allocator;
}

HostAllocatesOnDevice::HostAllocatesOnDevice(c10::DeviceIndex device)
    : previous_(std::exchange(host_allocation_device, device)) {}

HostAllocatesOnDevice::~HostAllocatesOnDevice() { host_allocation_device = previous_; }

bool is_device_memory(const c10::DataPtr& data) { return data.get_deleter() == release_to_pool; }

void record_stream(const void* data, c10::Stream stream) {
  TORCH_CHECK(stream.device_type() == kNpu, "record_stream: the stream is on ", stream.device(),
              ", but must be on npu");
  softNpuRecordStream(data, acl_stream(stream));
  Pool::instance().note_use_on_another_stream(data, acl_stream(stream));
}

void empty_cache() {
  npu_guard().synchronizeDevice(current_device());
  Pool::instance().empty_cache();
}

void register_allocators() {
  c10::SetAllocator(kNpu, device_allocator());
  CpuAllocator::original = c10::GetCPUAllocator();
  c10::SetCPUAllocator(new CpuAllocator);
}

}  // namespace soft_npu::backend
