#pragma once

#include <cstddef>

namespace cann::runtime {

// As softNpuAllocate, with an alignment of up to a page.
void* allocate_aligned(size_t size, size_t alignment);

}  // namespace cann::runtime
