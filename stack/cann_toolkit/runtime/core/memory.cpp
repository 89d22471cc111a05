// The ledger of aclrtMalloc and aclrtMallocHost.
#include "soft_npu/memory.h"

#include <pthread.h>

#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "common/status.h"
#include "runtime/core/pages.h"
#include "runtime/core/state.h"
#include "runtime/order/calls.h"
#include "soft_npu/streams.h"

namespace cann::runtime {
namespace {

// A freed block keeps its address until this many more are freed, so that using it is an error
// rather than a crash. One above kKeptBytes keeps nothing else.
constexpr size_t kQuarantine = 128;
constexpr size_t kKeptBytes = 64 << 10;
// Programs count on more than the 64 bytes that CANN promises: ggml on 128.
constexpr size_t kAlignment = 512;

struct Block {
  int32_t device;
  size_t size;
  bool freed;
};

struct Ledger {
  void forget_oldest() {
    softNpuFree(quarantine.front()->first, quarantine.front()->second.size);
    blocks.erase(quarantine.front());
    quarantine.pop_front();
  }

  std::mutex mutex;
  std::map<void*, Block, std::less<>> blocks;
  std::deque<decltype(blocks)::iterator> quarantine;
  std::map<int32_t, uint64_t> used;
};

Ledger& ledger() {
  static auto* instance = new Ledger();  // Leaked: programs free memory during exit.
  return *instance;
}

// Every operator takes the lock, so a child must not inherit it from another thread.
void lock_ledger() { ledger().mutex.lock(); }
void unlock_ledger() { ledger().mutex.unlock(); }
[[maybe_unused]] const int fork_handlers =
    pthread_atfork(lock_ledger, unlock_ledger, unlock_ledger);

// The caller holds the lock.
aclError check_room(const char* who, int32_t device, size_t size) {
  const uint64_t limit = device == kHost ? UINT64_MAX : softNpuGetDeviceCapacity();
  if (limit == 0) return ACL_ERROR_INVALID_PARAM;
  const uint64_t used = ledger().used[device];
  if (size <= limit && used <= limit - size) return ACL_SUCCESS;
  return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, size, " bytes beside the ", used,
                " in use would pass the limit of ", limit,
                " (SOFT_NPU_MEMORY_LIMIT, or else the host's memory)");
}

aclError enter_new_block(const char* who, int32_t device, size_t size, void** address) {
  std::lock_guard lock(ledger().mutex);
  if (const aclError status = check_room(who, device, size)) return status;
  void* block;
  while ((block = allocate_aligned(size, kAlignment)) == nullptr) {
    if (ledger().quarantine.empty()) {
      return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, "the host has no ", size,
                    " bytes to give");
    }
    ledger().forget_oldest();
  }
  if (device != kHost && softNpuIsStrict()) {
    std::memset(block, 0xFF, size);
  } else if (size < SOFT_NPU_HUGE_PAGE) {
    std::memset(block, 0, size);  // As a larger block is. Leftovers would differ from run to run.
  }
  ledger().blocks[block] = {device, size, false};
  ledger().used[device] += size;
  *address = block;
  return ACL_SUCCESS;
}

// Null unless a live block of that kind starts here. The caller holds the lock.
Block* live_block(void* address, bool on_host) {
  const auto found = ledger().blocks.find(address);
  if (found == ledger().blocks.end()) return nullptr;
  Block& block = found->second;
  return !block.freed && (block.device == kHost) == on_host ? &block : nullptr;
}

bool is_live(void* address, bool on_host) {
  std::lock_guard lock(ledger().mutex);
  return live_block(address, on_host) != nullptr;
}

bool mark_as_freed(void* address, bool on_host) {
  std::lock_guard lock(ledger().mutex);
  Block* block = live_block(address, on_host);
  if (block == nullptr) return false;
  block->freed = true;
  ledger().used[block->device] -= block->size;
  if (block->size > kKeptBytes) softNpuDiscard(address, block->size);
  ledger().quarantine.push_back(ledger().blocks.find(address));
  if (ledger().quarantine.size() > kQuarantine) ledger().forget_oldest();
  return true;
}

}  // namespace

aclError allocate(const char* who, int32_t device, size_t size, void** address) {
  if (address == nullptr) return report(ACL_ERROR_INVALID_PARAM, who, "the result pointer is null");
  if (size == 0) return report(ACL_ERROR_INVALID_PARAM, who, "size is 0");
  if (const aclError status = enter_new_block(who, device, size, address)) return status;
  softNpuTrackMemory(*address, size, device == kHost, nullptr);
  return ACL_SUCCESS;
}

aclError release(const char* who, void* address, bool on_host) {
  const char* const argument = on_host ? "hostPtr" : "devPtr";
  if (is_live(address, on_host)) {
    if (const aclError status = untrack_if_idle(who, argument, address)) return status;
    if (mark_as_freed(address, on_host)) return ACL_SUCCESS;
  }
  return report(ACL_ERROR_RT_PARAM_INVALID, who, argument, " is not from ",
                on_host ? "aclrtMallocHost" : "aclrtMalloc", ", or is freed");
}

uint64_t allocated_bytes(int32_t device) {
  std::lock_guard lock(ledger().mutex);
  return ledger().used[device];
}

aclError charge(const char* who, int32_t device, size_t size) {
  std::lock_guard lock(ledger().mutex);
  if (const aclError status = check_room(who, device, size)) return status;
  ledger().used[device] += size;
  return ACL_SUCCESS;
}

void refund(int32_t device, size_t size) {
  std::lock_guard lock(ledger().mutex);
  ledger().used[device] -= size;
}

Allocation find_allocation(const void* address) {
  std::lock_guard lock(ledger().mutex);
  auto found = ledger().blocks.upper_bound(address);
  if (found == ledger().blocks.begin()) return {};
  const auto& [start, block] = *--found;
  const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start);
  if (block.freed || offset >= block.size) return {};
  return {start, block.size};
}

const char* fault_of_range(const void* start, size_t size) {
  if (size > PTRDIFF_MAX) return "has a negative size";
  return size == 0 ? nullptr : softNpuFaultOfRange(start, 0, size);
}

}  // namespace cann::runtime

const char* softNpuFaultOfRange(const void* base, int64_t begin, int64_t end) {
  if (const char* fault = cann::runtime::fault_of_reserved_range(base, begin, end)) return fault;
  auto& ledger = cann::runtime::ledger();
  std::lock_guard lock(ledger.mutex);
  auto found = ledger.blocks.upper_bound(base);
  if (found == ledger.blocks.begin()) return nullptr;
  const auto& [address, block] = *--found;
  const size_t offset = reinterpret_cast<uintptr_t>(base) - reinterpret_cast<uintptr_t>(address);
  if (offset >= block.size) return nullptr;
  if (block.freed) return "was freed";
  if (begin < -static_cast<int64_t>(offset)) return "starts before its allocation";
  if (end > static_cast<int64_t>(block.size - offset)) return "runs past the end of its allocation";
  return nullptr;
}
