#include "opdev/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace cann {

Buffer::Buffer(size_t bytes) : size_(bytes) {
  constexpr size_t kCacheLine = 64, kHugePage = size_t{2} << 20;
  if (bytes == 0) return;
  void* block;
  if (posix_memalign(&block, bytes >= kHugePage ? kHugePage : kCacheLine, bytes) != 0)
    throw std::bad_alloc();
  if (bytes >= kHugePage) madvise(block, bytes, MADV_HUGEPAGE);
  data_.reset(static_cast<char*>(block));
}

void Buffer::discard(size_t offset, size_t bytes) {
  const uintptr_t page = sysconf(_SC_PAGESIZE),
                  start = reinterpret_cast<uintptr_t>(data() + offset);
  const uintptr_t first = (start + page - 1) / page * page, end = (start + bytes) / page * page;
  if (first >= end) return;
  // Or the system would fill the gap again to make a huge page.
  madvise(reinterpret_cast<void*>(first), end - first, MADV_NOHUGEPAGE);
  madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
}

}  // namespace cann
