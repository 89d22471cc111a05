#include "opdev/scratch.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace cann {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kKeptBytes = 0;  // Exact sizes, so that an overrun is seen.
#else
constexpr size_t kKeptBytes = size_t{32} << 20;  // Enough for Cube's panels.
#endif

class Cache {
 public:
  ~Cache() {
    while (count_ > 0) std::free(remove(0).data);
  }

  ScratchBlock take(size_t bytes) {
    int best = -1;
    for (int i = 0; i < count_; ++i) {
      if (blocks_[i].size >= bytes && (best < 0 || blocks_[i].size < blocks_[best].size)) best = i;
    }
    return best >= 0 ? remove(best) : ScratchBlock{};
  }

  void keep(ScratchBlock block) {
    if (block.size > kKeptBytes) return std::free(block.data);
    while (count_ == kSlots || bytes_ + block.size > kKeptBytes) std::free(remove(0).data);
    blocks_[count_++] = block;
    bytes_ += block.size;
  }

 private:
  static constexpr int kSlots = 24;

  ScratchBlock remove(int index) {
    const ScratchBlock block = blocks_[index];
    for (--count_; index < count_; ++index) blocks_[index] = blocks_[index + 1];
    bytes_ -= block.size;
    return block;
  }

  ScratchBlock blocks_[kSlots];  // Least recently used first.
  int count_ = 0;
  size_t bytes_ = 0;
};

thread_local Cache cache;

}  // namespace

ScratchBlock take_scratch(size_t bytes) {
  ScratchBlock block = cache.take(bytes);
  if (block.data != nullptr) return block;
  // Packed panels are read over and over, and miss the TLB on small pages.
  const bool huge = kKeptBytes > 0 && bytes >= kHugePage / 8;
  block.size = huge ? (bytes + kHugePage - 1) / kHugePage * kHugePage : bytes;
  if (posix_memalign(&block.data, huge ? kHugePage : kCacheLine, block.size) != 0) {
    throw std::bad_alloc();
  }
  if (huge) madvise(block.data, block.size, MADV_HUGEPAGE);
  return block;
}

void return_scratch(ScratchBlock block) { cache.keep(block); }

}  // namespace cann
