// Device memory: host memory behind a capped cache, with accounts for each device.
#pragma once

#include <acl/acl_base.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/util/flat_hash_map.h>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "devices.h"

namespace soft_npu::backend {

using DeviceStats = c10::CachingDeviceAllocator::DeviceStats;

class Pool {
 public:
  static Pool& instance();

  // Throws c10::OutOfMemoryError past the device's limit. With a stream, the memory is a tensor's
  // and the runtime tracks it. Without one, it is a CPU kernel's.
  void* allocate(c10::DeviceIndex device, size_t bytes, aclrtStream stream);
  // False if the memory is not from here.
  bool release(void* data);
  void empty_cache();

  void set_capacity(size_t bytes) { capacity_ = bytes; }
  size_t capacity() const { return capacity_; }
  void set_fraction(c10::DeviceIndex device, double fraction);
  size_t free_bytes(c10::DeviceIndex device);

  DeviceStats stats(c10::DeviceIndex device);
  void reset_peaks(c10::DeviceIndex device);
  void reset_totals(c10::DeviceIndex device);

  int64_t format(const void* data);
  void set_format(const void* data, int64_t format);

  // In graph_pools.cpp. Joining adds a user to the pool, which lasts until all have left. It also
  // sends there what is allocated for `recipient`, a graph or task group, until `end_route`.
  void join_graph_pool(int64_t id, const void* recipient);
  void end_route(const void* recipient);
  void leave_graph_pool(int64_t id);
  void note_use_on_another_stream(const void* data, aclrtStream stream);

 private:
  struct GraphPool;

  struct Block {
    void* base;  // What to give back to the system.
    void* data;
    size_t capacity;
    size_t requested;
    uint64_t last_used;
    int64_t format;
    c10::DeviceIndex device;
    aclrtStream stream;  // The one that may reuse it within a graph pool.
    std::weak_ptr<GraphPool> graph_pool;
  };

  struct GraphPool {
    std::optional<Block> reuse(aclrtStream stream, size_t size);

    int64_t users = 0;
    std::multimap<std::pair<aclrtStream, size_t>, Block> idle;  // By stream and capacity.
  };

  struct Device {
    DeviceStats stats;
    std::multimap<size_t, Block> idle;  // By capacity.
    size_t idle_bytes = 0;
    size_t high_water = 0;  // The most that was live at once since the cache was last emptied.
    double fraction = 1;

    size_t reserved() const { return stats.reserved_bytes[0].current; }
    size_t allocated() const { return stats.allocated_bytes[0].current; }
  };

  Pool();
  Device& device_at(c10::DeviceIndex index);
  std::optional<Block> take(Device& device, size_t bytes);
  std::optional<Block> take_for_graph(Device& device, const std::shared_ptr<GraphPool>& pool,
                                      aclrtStream stream, size_t size);
  void retire(Block block);
  void retire_postponed();
  std::optional<Block> reuse(Device& device, size_t size);
  std::optional<Block> obtain(Device& device, size_t bytes);
  void give_back(Device& device, const Block& block);
  void shrink(Device& device, size_t idle_bytes);
  size_t limit(const Device& device) const;

  std::mutex mutex_;
  std::vector<Device> devices_;
  ska::flat_hash_map<const void*, Block> live_;
  std::vector<Block> postponed_;  // Freed while a stream was held up, whose work may need them.
  std::map<int64_t, std::shared_ptr<GraphPool>> graph_pools_;
  std::map<const void*, std::shared_ptr<GraphPool>> routes_;
  size_t host_bytes_;
  size_t capacity_;
  uint64_t clock_ = 0;
};

}  // namespace soft_npu::backend
