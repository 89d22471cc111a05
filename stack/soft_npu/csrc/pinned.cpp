// Pinned memory is plain memory that answers true to is_pinned(), and that the runtime tracks.
#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <pthread.h>
#include <soft_npu/streams.h>

#include <map>
#include <mutex>

#include "allocators.h"
#include "devices.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

#if SOFT_NPU_TORCH_FROM(2, 8)
// torch.accelerator calls these, without checking that there is an allocator. Nothing is cached.
struct PinnedAllocatorBase : at::HostAllocator {
  PinnedAllocatorBase() { at::setHostAllocator(kNpu, this); }
  bool record_event(void*, void*, c10::Stream) override { return true; }
  at::HostStats get_stats() override { return {}; }
  void empty_cache() override {}
  void reset_accumulated_stats() override {}
  void reset_peak_stats() override {}
};
#else
using PinnedAllocatorBase = c10::Allocator;
#endif

struct PinnedAllocator final : PinnedAllocatorBase {
  std::mutex mutex;
  std::map<const char*, size_t, std::greater<>> sizes;

  static PinnedAllocator& instance() {
    static auto* allocator = new PinnedAllocator;
    return *allocator;
  }

  static void release(void* data) {
    softNpuUntrackMemory(data);
    std::lock_guard lock(instance().mutex);
    instance().sizes.erase(static_cast<char*>(data));
    c10::free_cpu(data);
  }

  c10::DataPtr allocate(size_t bytes) override {
    void* data = c10::alloc_cpu(bytes);
    softNpuTrackMemory(data, bytes, /*isPinned=*/true, nullptr);
    std::lock_guard lock(mutex);
    if (data) sizes.emplace(static_cast<char*>(data), bytes);
    return {data, data, release, c10::Device(c10::kCPU)};
  }

  bool holds(const char* data) {
    std::lock_guard lock(mutex);
    const auto start = sizes.lower_bound(data);
    return start != sizes.end() && data < start->first + start->second;
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

c10::Allocator* pinned_allocator() { return &PinnedAllocator::instance(); }

bool is_pinned(const void* data) {
  return PinnedAllocator::instance().holds(static_cast<const char*>(data));
}

void register_pinned_allocator() {
  PinnedAllocator::instance();
  // A DataLoader forks its workers while another loader's thread pins.
  const auto unlock = [] { PinnedAllocator::instance().mutex.unlock(); };
  pthread_atfork([] { PinnedAllocator::instance().mutex.lock(); }, unlock, unlock);
}

}  // namespace soft_npu::backend
