#include "ascendc/engine/buffers.h"

#include "ascendc/machine/call.h"
#include "common/numbers.h"

namespace softnpu {
namespace {

constexpr int kMostBuffers = 64;

Queue& queue_at(Core& core, const Caller& caller, int32_t queue) {
  if (queue >= 0 && static_cast<size_t>(queue) < core.queues.size()) return core.queues[queue];
  core.fail({Level::kError, "queue", caller, "uses a queue that has no buffers",
             "call InitBuffer for it first"});
}

Queue::Buffer* buffer_of(Core& core, const Local& tensor) {
  if (tensor.queue < 0 || static_cast<size_t>(tensor.queue) >= core.queues.size()) return nullptr;
  std::vector<Queue::Buffer>& buffers = core.queues[tensor.queue].buffers;
  return tensor.slot < buffers.size() ? &buffers[tensor.slot] : nullptr;
}

const Queue* find_queue(int32_t queue) {
  const std::vector<Queue>& queues = Core::current().queues;
  return queue >= 0 && static_cast<size_t>(queue) < queues.size() ? &queues[queue] : nullptr;
}

}  // namespace

Arena whole_unified_buffer() {
  Core& core = Core::current();
  core.buffers.clear();
  return {core.unified.begin, core.unified.begin, core.unified.end};
}

Local take_buffer(const Caller& caller, Arena& arena, uint64_t bytes) {
  Core& core = Core::current();
  if (arena.begin == nullptr) {
    core.fail({Level::kError, "queue", caller, "takes from a pool that has no memory",
               "call InitBufPool for it first"});
  }
  const int64_t size = cann::round_up(bytes, kBlockBytes);
  if (size > arena.end - arena.next) {
    const bool is_pool = arena.end - arena.begin != core.unified.end - core.unified.begin;
    core.fail({Level::kError, "local-capacity", caller,
               text("needs ", size, " bytes, but ", is_pool ? "its pool" : "UB", " has ",
                    arena.end - arena.next, " left of ", arena.end - arena.begin),
               "use smaller tiles, or fewer buffers"});
  }
  if (++arena.buffers > kMostBuffers) {
    core.report({Level::kError, "local-capacity", caller, "makes more than 64 buffers",
                 "cut one TBuf into parts with GetWithOffset"});
  }
  const Local buffer{arena.next, arena.next, arena.next + size};
  arena.next += size;
  core.buffers.assign(range_at(buffer.begin, size), range_at(buffer.begin, size));
  return buffer;
}

Local buffer_at(const Caller& caller, uint64_t offset, uint64_t bytes) {
  Core& core = Core::current();
  const uint64_t capacity = core.unified.end - core.unified.begin;
  if (offset + bytes > capacity) {
    core.fail({Level::kError, "local-capacity", caller,
               text("reaches byte ", offset + bytes, " of UB, which has ", capacity),
               "use smaller tiles"});
  }
  uint8_t* begin = core.unified.begin + offset;
  return {begin, begin, core.unified.begin + cann::round_up(offset + bytes, kBlockBytes)};
}

Local buffer_around(const void* address) {
  const Core& core = Core::current();
  Local buffer = core.unified;
  buffer.address = static_cast<uint8_t*>(const_cast<void*>(address));
  core.buffers.visit(range_at(address, 1), [&](Range, Range bounds) {
    buffer.begin = reinterpret_cast<uint8_t*>(bounds.begin);
    buffer.end = reinterpret_cast<uint8_t*>(bounds.end);
  });
  return buffer;
}

void init_queue(const Caller& caller, int32_t& queue, Arena& arena, int count, uint64_t bytes) {
  Core& core = Core::current();
  if (find_queue(queue) == nullptr) {
    queue = core.queues.size();
    core.queues.emplace_back();
  }
  Queue fresh;
  for (int slot = 0; slot < count; ++slot) {
    Local tensor = take_buffer(caller, arena, bytes);
    tensor.queue = queue;
    tensor.slot = slot;
    fresh.buffers.push_back({tensor});
  }
  core.queues[queue] = std::move(fresh);
}

Local allocate_tensor(const Caller& caller, int32_t index) {
  Core& core = Core::current();
  Queue& queue = queue_at(core, caller, index);
  const size_t count = queue.buffers.size();
  for (size_t tried = 0; tried < count; ++tried) {
    Queue::Buffer& buffer = queue.buffers[queue.turn++ % count];
    if (buffer.lent) continue;
    buffer.lent = true;
    buffer.last_call = caller;
    core.order.acquire(buffer.next_user, buffer.freed);
    return buffer.tensor;
  }
  const Caller holder = count > 0 ? queue.buffers[queue.turn % count].last_call : Caller{};
  core.fail({Level::kError, "hang", caller,
             text("waits for ever: the queue has no free buffer of its ", count),
             "call FreeTensor first, or give InitBuffer more buffers", holder,
             "took one, which has not been freed"});
}

void free_tensor(const Caller& caller, Route route, const Local& tensor) {
  Core& core = Core::current();
  Queue::Buffer* buffer = buffer_of(core, tensor);
  if (buffer == nullptr) return;
  if (!buffer->lent) {
    return core.report({Level::kError, "queue", caller, "frees a tensor that is free already",
                        "free each tensor once", buffer->last_call, "frees it first"});
  }
  buffer->lent = false;
  buffer->last_call = caller;
  buffer->next_user = route.producer;
  buffer->freed = core.order.release(route.consumer);
  ++buffer->tensor.lease;
}

void enqueue(const Caller& caller, int32_t index, int depth, Route route, const Local& tensor) {
  Core& core = Core::current();
  Queue& queue = queue_at(core, caller, index);
  if (depth > 0 && queue.entries.size() >= static_cast<size_t>(depth)) {
    core.report({Level::kError, "queue", caller, text("finds the queue full: its depth is ", depth),
                 "call DeQue first, or declare a greater depth"});
  }
  const Queue::Buffer* buffer = buffer_of(core, tensor);
  queue.entries.push_back(
      {buffer ? buffer->tensor : tensor, route.consumer, core.order.release(route.producer)});
}

Local dequeue(const Caller& caller, int32_t index, const Local* wanted) {
  Core& core = Core::current();
  auto& entries = queue_at(core, caller, index).entries;
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Queue::Entry& entry) {
    return wanted == nullptr || entry.tensor.begin == wanted->begin;
  });
  if (found == entries.end()) {
    core.fail(
        {Level::kError, "hang", caller, "waits for ever: the queue is empty", "call EnQue first"});
  }
  const Queue::Entry entry = *found;
  entries.erase(found);
  core.order.acquire(entry.consumer, entry.filled);
  return entry.tensor;
}

void await_freed(int32_t index) {
  const Queue* queue = find_queue(index);
  if (queue == nullptr) return;
  for (const Queue::Buffer& buffer : queue->buffers) {
    Core::current().order.acquire(buffer.next_user, buffer.freed);
  }
}

int enqueued_count(int32_t index) {
  const Queue* queue = find_queue(index);
  return queue ? queue->entries.size() : 0;
}

int idle_count(int32_t index) {
  const Queue* queue = find_queue(index);
  if (queue == nullptr) return 0;
  return std::count_if(queue->buffers.begin(), queue->buffers.end(),
                       [](const Queue::Buffer& buffer) { return !buffer.lent; });
}

}  // namespace softnpu
