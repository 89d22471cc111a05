// Blocks of memory from the system.
#include "runtime/core/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "common/numbers.h"
#include "soft_npu/memory.h"

namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kLargest = size_t{1} << 56;  // No address space is larger.

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMappedFrom = kLargest;  // It sees an overrun only of what malloc gave.
#else
constexpr size_t kMappedFrom = SOFT_NPU_HUGE_PAGE;
#endif

size_t page_size() {
  static const size_t size = sysconf(_SC_PAGESIZE);
  return size;
}

size_t gap_before_next(const void* address, size_t alignment) {
  return -reinterpret_cast<uintptr_t>(address) % alignment;
}

void* map_huge_pages(size_t size) {
  size = cann::round_up(size, page_size());
  void* mapped = mmap(nullptr, size + SOFT_NPU_HUGE_PAGE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t head = gap_before_next(mapped, SOFT_NPU_HUGE_PAGE);
  char* const block = static_cast<char*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(block + size, SOFT_NPU_HUGE_PAGE - head);
  madvise(block, size, MADV_HUGEPAGE);  // Only advice: the block works without it.
  return block;
}

}  // namespace

void* cann::runtime::allocate_aligned(size_t size, size_t alignment) {
  if (size >= kLargest) return nullptr;
  if (size >= kMappedFrom) return map_huge_pages(size);
  void* block;
  return posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

void* softNpuAllocate(size_t size) { return cann::runtime::allocate_aligned(size, kCacheLine); }

void softNpuFree(void* block, size_t size) {
  if (size < kMappedFrom) return std::free(block);
  if (block != nullptr) munmap(block, size);
}

void softNpuDiscard(void* start, size_t size) {
  const size_t head = gap_before_next(start, page_size());
  if (size < head + page_size()) return;
  char* const first = static_cast<char*>(start) + head;
  size = (size - head) / page_size() * page_size();
  // Or the system would fill the gap again to make a huge page.
  madvise(first, size, MADV_NOHUGEPAGE);
  madvise(first, size, MADV_DONTNEED);
}
