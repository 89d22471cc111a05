// The memory behind aclrtMalloc and aclrtMallocHost.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "common/status.h"
#include "runtime/core/state.h"

namespace cann::runtime {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

struct Block {
  int32_t device;
  size_t size;
};

struct Ledger {
  std::mutex mutex;
  std::unordered_map<void*, Block> blocks;
  std::unordered_map<int32_t, uint64_t> used;
};

Ledger& ledger() {
  static auto* instance = new Ledger();  // Leaked: programs free memory during exit.
  return *instance;
}

}  // namespace

aclError allocate(const char* who, int32_t device, size_t size, void** address) {
  if (address == nullptr) return report(ACL_ERROR_INVALID_PARAM, who, "the result pointer is null");
  if (size == 0) return report(ACL_ERROR_INVALID_PARAM, who, "size is 0");
  const auto limit = device == kHost ? UINT64_MAX : memory_limit();
  if (!limit) return ACL_ERROR_INVALID_PARAM;

  std::lock_guard lock(ledger().mutex);
  uint64_t& used = ledger().used[device];
  if (size > *limit || used > *limit - size) {
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, size, " bytes beside the ", used,
                  " in use would pass the limit of ", *limit, " (SOFT_NPU_MEMORY_LIMIT)");
  }
  void* block;
  if (posix_memalign(&block, size >= kHugePage ? kHugePage : kCacheLine, size) != 0) {
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, "the host has no ", size, " bytes to give");
  }
  if (size >= kHugePage) madvise(block, size, MADV_HUGEPAGE);
  if (device != kHost && softNpuIsStrict()) std::memset(block, 0xFF, size);
  ledger().blocks[block] = {device, size};
  used += size;
  *address = block;
  return ACL_SUCCESS;
}

bool release(void* address, bool on_host) {
  std::lock_guard lock(ledger().mutex);
  const auto found = ledger().blocks.find(address);
  if (found == ledger().blocks.end() || (found->second.device == kHost) != on_host) return false;
  ledger().used[found->second.device] -= found->second.size;
  ledger().blocks.erase(found);
  std::free(address);
  return true;
}

}  // namespace cann::runtime
