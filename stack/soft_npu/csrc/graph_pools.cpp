// The part of Pool that serves graphs. A replay uses the addresses of its capture, so a tensor made
// during one keeps its memory after it is freed. Only later captures in the same pool reuse that.
#include <soft_npu/streams.h>

#include "pool.h"

namespace soft_npu::backend {

void Pool::join_graph_pool(int64_t id, const void* recipient) {
  std::lock_guard lock(mutex_);
  std::shared_ptr<GraphPool>& pool = graph_pools_[id];
  if (!pool) pool = std::make_shared<GraphPool>();
  ++pool->users;
  routes_[recipient] = pool;
}

void Pool::end_route(const void* recipient) {
  std::lock_guard lock(mutex_);
  routes_.erase(recipient);
}

void Pool::leave_graph_pool(int64_t id) {
  std::lock_guard lock(mutex_);
  const auto found = graph_pools_.find(id);
  if (found == graph_pools_.end() || --found->second->users > 0) return;
  const auto idle = std::exchange(found->second->idle, {});
  graph_pools_.erase(found);
  for (const auto& entry : idle) retire(entry.second);
}

void Pool::note_use_on_another_stream(const void* data, aclrtStream stream) {
  std::lock_guard lock(mutex_);
  const auto found = live_.find(data);
  // Reuse would have to wait for that stream, so no stream gets the block again.
  if (found != live_.end() && found->second.stream != stream) found->second.stream = nullptr;
}

// The closest fit that this stream has freed, if it wastes at most half.
std::optional<Pool::Block> Pool::GraphPool::reuse(aclrtStream stream, size_t size) {
  const auto found = idle.lower_bound({stream, size});
  if (found == idle.end() || found->first.first != stream || found->first.second > 2 * size) {
    return std::nullopt;
  }
  return idle.extract(found).mapped();
}

std::optional<Pool::Block> Pool::take_for_graph(Device& device,
                                                const std::shared_ptr<GraphPool>& pool,
                                                aclrtStream stream, size_t size) {
  std::optional<Block> block = pool->reuse(stream, size);
  if (block) return block;
  block = take(device, size);
  if (!block) return block;
  block->graph_pool = pool;
  // It is one block to the runtime for as long as the pool lives, whichever tensors it holds.
  softNpuTrackMemory(block->data, block->capacity, /*isPinned=*/false, nullptr);
  return block;
}

}  // namespace soft_npu::backend
