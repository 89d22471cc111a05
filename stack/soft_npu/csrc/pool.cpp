#include "pool.h"

#include <pthread.h>
#include <soft_npu/format_labels.h>
#include <soft_npu/memory.h>
#include <soft_npu/streams.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace soft_npu::backend {
namespace {

constexpr size_t kAlignment = 64;          // A cache line, and one AVX-512 vector.
constexpr size_t kGranule = 512;           // What a card's allocator rounds to and reports.
constexpr size_t kCachedFrom = 32 << 10;   // Below this, malloc reuses memory as well as we can.
constexpr size_t kLargeFrom = 1 << 20;     // Where torch's statistics put the "large pool".
constexpr size_t kAlwaysKept = 256 << 20;  // Not worth evicting on any machine that trains.

// With this setting each block has exactly the size that was asked for, and none is reused. So
// AddressSanitizer sees a write past a tensor, or to one that was freed.
const bool kIsExact = [] {
  const char* setting = std::getenv("PYTORCH_NO_NPU_MEMORY_CACHING");
  return setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
}();

size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

void* align_up(void* pointer, size_t step) {
  return reinterpret_cast<void*>(round_up(reinterpret_cast<uintptr_t>(pointer), step));
}

template <class Stats>
void count_up(Stats& stats, size_t block_size, size_t amount) {
  for (int kind : {0, block_size > kLargeFrom ? 2 : 1}) stats[kind].increase(amount);
}

template <class Stats>
void count_down(Stats& stats, size_t block_size, size_t amount) {
  for (int kind : {0, block_size > kLargeFrom ? 2 : 1}) stats[kind].decrease(amount);
}

template <class Visit>
void for_each_stat(DeviceStats& stats, Visit visit) {
  for (auto* kinds : {&stats.allocation, &stats.segment, &stats.allocated_bytes,
                      &stats.reserved_bytes, &stats.requested_bytes}) {
    for (auto& stat : *kinds) visit(stat);
  }
}

std::string in_mib(size_t bytes) {
  char text[32];
  std::snprintf(text, sizeof text, "%.2f MiB", static_cast<double>(bytes) / (1 << 20));
  return text;
}

}  // namespace

Pool::Pool()
    : host_bytes_(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), capacity_(host_bytes_) {
  // A forked child frees the tensors that it inherited, so it must not inherit a held lock.
  const auto unlock = [] { instance().mutex_.unlock(); };
  pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
}

Pool& Pool::instance() {
  static Pool* pool = new Pool;
  return *pool;
}

void* Pool::allocate(c10::DeviceIndex index, size_t bytes, aclrtStream stream) {
  const void* const recipient = stream ? softNpuGetRecipient(stream) : nullptr;
  std::unique_lock lock(mutex_);
  retire_postponed();
  Device& device = device_at(index);
  const size_t size = round_up(bytes, kGranule);
  const auto route = recipient ? routes_.find(recipient) : routes_.end();
  const bool is_for_graph = route != routes_.end() && bytes <= limit(device);
  std::optional<Block> block =
      is_for_graph ? take_for_graph(device, route->second, stream, size) : take(device, bytes);
  if (!block) {
    ++device.stats.num_ooms;
    TORCH_CHECK_WITH(OutOfMemoryError, false, "NPU out of memory. Tried to allocate ",
                     in_mib(bytes), " on npu:", int{index}, ", which allows ",
                     in_mib(limit(device)), " and has ", in_mib(device.allocated()),
                     " allocated. The software NPU's capacity is SOFT_NPU_MEMORY_LIMIT, or else "
                     "the host's memory.");
  }
  block->requested = bytes;
  block->format = kFormatND;
  block->device = index;
  block->stream = stream;
  live_.emplace(block->data, *block);
  count_up(device.stats.allocation, size, 1);
  count_up(device.stats.allocated_bytes, size, size);
  count_up(device.stats.requested_bytes, size, bytes);
  const size_t allocated = device.allocated(), reserved = device.reserved();
  device.high_water = std::max(device.high_water, allocated);
  lock.unlock();
  if (stream && !is_for_graph) softNpuTrackMemory(block->data, bytes, /*isPinned=*/false, stream);
  c10::reportMemoryUsageToProfiler(block->data, size, allocated, reserved, {kNpu, index});
  return block->data;
}

bool Pool::release(void* data) {
  std::unique_lock lock(mutex_);
  const auto found = live_.find(data);
  if (found == live_.end()) return false;
  const Block block = std::move(found->second);
  live_.erase(found);
  Device& device = devices_[block.device];
  const size_t size = round_up(block.requested, kGranule);
  count_down(device.stats.allocation, size, 1);
  count_down(device.stats.allocated_bytes, size, size);
  count_down(device.stats.requested_bytes, size, block.requested);
  if (const auto pool = block.graph_pool.lock()) {
    pool->idle.emplace(std::pair(block.stream, block.capacity), block);
  } else {
    retire(block);
  }
  const size_t allocated = device.allocated(), reserved = device.reserved();
  lock.unlock();
  c10::reportMemoryUsageToProfiler(data, -static_cast<int64_t>(size), allocated, reserved,
                                   {kNpu, block.device});
  return true;
}

// For a block that no tensor and no graph pool holds any more.
void Pool::retire(Block block) {
  if (softNpuHasBacklog()) return postponed_.push_back(std::move(block));
  softNpuUntrackMemory(block.data);
  Device& device = devices_[block.device];
  // The host is shared with everything else, so idle memory never takes over a quarter of it.
  const size_t most_idle = host_bytes_ / 4;
  if (kIsExact || block.capacity < kCachedFrom || block.capacity > most_idle) {
    return give_back(device, block);
  }
  shrink(device, most_idle - block.capacity);
  block.last_used = ++clock_;
  block.graph_pool.reset();
  device.idle.emplace_hint(device.idle.lower_bound(block.capacity), block.capacity, block);
  device.idle_bytes += block.capacity;
}

void Pool::retire_postponed() {
  if (postponed_.empty() || softNpuHasBacklog()) return;
  for (Block& block : std::exchange(postponed_, {})) retire(std::move(block));
}

std::optional<Pool::Block> Pool::take(Device& device, size_t bytes) {
  if (bytes > limit(device)) return std::nullopt;
  if (auto block = reuse(device, round_up(bytes, kGranule))) return block;
  return obtain(device, bytes);
}

// The closest fit that wastes at most an eighth; among equals, the one likeliest to be in cache.
std::optional<Pool::Block> Pool::reuse(Device& device, size_t size) {
  if (size < kCachedFrom || device.reserved() > limit(device)) return std::nullopt;
  const auto found = device.idle.lower_bound(size);
  if (found == device.idle.end() || found->first > size + size / 8) return std::nullopt;
  const Block block = found->second;
  device.idle.erase(found);
  device.idle_bytes -= block.capacity;
  return block;
}

std::optional<Pool::Block> Pool::obtain(Device& device, size_t bytes) {
  const size_t size = round_up(bytes, kGranule);
  const size_t needed = device.reserved() - device.idle_bytes + size;
  if (needed + device.idle_bytes > limit(device)) ++device.stats.num_alloc_retries;
  if (needed > limit(device)) return std::nullopt;
  // A repeating step needs more than its peak, as its sizes peak at different times. Twice the
  // peak covers that, and stops ever-changing shapes from piling up.
  const size_t wanted = std::max(kAlwaysKept, 2 * std::max(device.high_water, needed));
  shrink(device, std::min(wanted, limit(device)) - needed);

  Block block{};
  block.capacity = size;
  if (kIsExact) {
    if (posix_memalign(&block.base, kAlignment, bytes) != 0) return std::nullopt;
    block.data = block.base;
  } else if (size < SOFT_NPU_HUGE_PAGE) {
    block.base = std::malloc(size + kAlignment);
    if (!block.base) return std::nullopt;
    block.data = align_up(block.base, kAlignment);
  } else {
    block.base = block.data = softNpuAllocate(size);
    if (!block.base) return std::nullopt;
  }
  count_up(device.stats.segment, size, 1);
  count_up(device.stats.reserved_bytes, size, size);
  ++device.stats.num_device_alloc;
  return block;
}

void Pool::give_back(Device& device, const Block& block) {
  if (kIsExact || block.capacity < SOFT_NPU_HUGE_PAGE) {
    std::free(block.base);
  } else {
    softNpuFree(block.base, block.capacity);
  }
  count_down(device.stats.segment, block.capacity, 1);
  count_down(device.stats.reserved_bytes, block.capacity, block.capacity);
  ++device.stats.num_device_free;
}

// Gives back the blocks that have been idle longest, until no more than `idle_bytes` are left.
void Pool::shrink(Device& device, size_t idle_bytes) {
  if (device.idle_bytes <= idle_bytes) return;
  std::map<uint64_t, decltype(device.idle)::iterator> by_age;
  for (auto it = device.idle.begin(); it != device.idle.end(); ++it) {
    by_age.emplace(it->second.last_used, it);
  }
  for (auto oldest = by_age.begin(); device.idle_bytes > idle_bytes; ++oldest) {
    device.idle_bytes -= oldest->second->first;
    give_back(device, oldest->second->second);
    device.idle.erase(oldest->second);
  }
}

void Pool::empty_cache() {
  std::lock_guard lock(mutex_);
  retire_postponed();
  for (Device& device : devices_) {
    shrink(device, 0);
    device.high_water = device.allocated();
  }
}

Pool::Device& Pool::device_at(c10::DeviceIndex index) {
  if (static_cast<size_t>(index) >= devices_.size()) devices_.resize(index + 1);
  return devices_[index];
}

size_t Pool::limit(const Device& device) const {
  return static_cast<size_t>(device.fraction * static_cast<double>(capacity_));
}

void Pool::set_fraction(c10::DeviceIndex device, double fraction) {
  std::lock_guard lock(mutex_);
  device_at(device).fraction = fraction;
}

size_t Pool::free_bytes(c10::DeviceIndex device) {
  std::lock_guard lock(mutex_);
  return capacity_ - device_at(device).reserved();
}

DeviceStats Pool::stats(c10::DeviceIndex device) {
  std::lock_guard lock(mutex_);
  retire_postponed();
  DeviceStats stats = device_at(device).stats;
  stats.active = stats.allocation;  // No block waits for a stream.
  stats.active_bytes = stats.allocated_bytes;
  return stats;
}

void Pool::reset_peaks(c10::DeviceIndex device) {
  std::lock_guard lock(mutex_);
  for_each_stat(device_at(device).stats, [](auto& stat) { stat.reset_peak(); });
}

void Pool::reset_totals(c10::DeviceIndex device) {
  std::lock_guard lock(mutex_);
  DeviceStats& stats = device_at(device).stats;
  for_each_stat(stats, [](auto& stat) { stat.reset_accumulated(); });
  stats.num_ooms = stats.num_alloc_retries = stats.num_device_alloc = stats.num_device_free = 0;
}

int64_t Pool::format(const void* data) {
  std::lock_guard lock(mutex_);
  const auto found = live_.find(data);
  return found == live_.end() ? kFormatND : found->second.format;
}

void Pool::set_format(const void* data, int64_t format) {
  std::lock_guard lock(mutex_);
  const auto found = live_.find(data);
  if (found != live_.end()) found->second.format = format;
}

}  // namespace soft_npu::backend
