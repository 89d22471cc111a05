// SIMT: many threads on one core.
#pragma once

#include "operands.h"

#pragma GCC visibility push(default)

namespace softnpu {

struct Extent {
  uint32_t x = 1, y = 1, z = 1;
};

// Where the running thread stands. A block is a core.
extern __thread Extent threadIdx, blockDim, blockIdx, gridDim;

// Runs body(context) once for each thread, one after another, up to each barrier.
void run_threads(const Caller& caller, Extent threads, void (*body)(void*), void* context);
void thread_barrier(const Caller& caller);

// Gives each thread of the warp the values of all. Returns a mask of those that took part.
inline constexpr int kWarpSize = 32;
uint32_t share_in_warp(const Caller& caller, uint64_t value, uint64_t (&values)[kWarpSize]);

}  // namespace softnpu

#pragma GCC visibility pop
