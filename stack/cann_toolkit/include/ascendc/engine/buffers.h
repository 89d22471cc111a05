// How UB is divided into buffers, and how queues lend those out.
#pragma once

#include "operands.h"

#pragma GCC visibility push(default)

namespace softnpu {

// The part of UB that a TPipe or a TBufPool hands out, from the bottom up.
struct Arena {
  uint8_t *begin = nullptr, *next = nullptr, *end = nullptr;
  int buffers = 0;
};

Arena whole_unified_buffer();
Local take_buffer(const Caller& caller, Arena& arena, uint64_t bytes);
// A buffer at an offset in UB, which the kernel lays out by itself.
Local buffer_at(const Caller& caller, uint64_t offset, uint64_t bytes);
// The buffer that holds a raw address. If none does, it is all of UB.
Local buffer_around(const void* address);

// The pipe that fills a queue's buffers, and the one that empties them.
struct Route {
  Pipe producer, consumer;
};

// A queue is an index into the core's table, or -1 before InitBuffer.
void init_queue(const Caller& caller, int32_t& queue, Arena& arena, int count, uint64_t bytes);
Local allocate_tensor(const Caller& caller, int32_t queue);
void free_tensor(const Caller& caller, Route route, const Local& tensor);
// A depth of 0 sets no limit.
void enqueue(const Caller& caller, int32_t queue, int depth, Route route, const Local& tensor);
// Takes the oldest tensor, or else the one that is `wanted`.
Local dequeue(const Caller& caller, int32_t queue, const Local* wanted);
// Waits until the consumers of the freed buffers have done with them.
void await_freed(int32_t queue);
int enqueued_count(int32_t queue);
int idle_count(int32_t queue);

}  // namespace softnpu

#pragma GCC visibility pop
