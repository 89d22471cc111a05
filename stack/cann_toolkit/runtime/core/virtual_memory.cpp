// Address ranges, physical memory, and the mappings between them.
#include <pthread.h>
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "common/numbers.h"
#include "common/status.h"
#include "runtime/core/state.h"
#include "runtime/order/calls.h"
#include "soft_npu/host.h"
#include "soft_npu/memory.h"
#include "soft_npu/streams.h"

namespace cann::runtime {
namespace {

constexpr size_t kLargest = size_t{1} << 56;  // No address space is larger.

// Shared memory, since only that can lie at several addresses. It lives while its handle or a
// mapping does.
struct Pages {
  Pages(int32_t device, void* start, size_t size) : device(device), start(start), size(size) {}
  Pages(const Pages&) = delete;
  ~Pages() {
    munmap(start, size);
    refund(device, size);
  }

  int32_t device;
  void* start;
  size_t size;
};

struct Physical {
  static constexpr HandleKind kKind = HandleKind::kPhysicalMemory;
  std::shared_ptr<Pages> pages;
};

struct Mapping {
  size_t size;
  std::shared_ptr<Pages> pages;
};

struct Reservation {
  size_t size;
  std::map<uintptr_t, Mapping> mappings;
};

using Reservations = std::map<uintptr_t, Reservation>;

std::mutex mutex;
// Every operator asks about its memory, and most programs reserve none.
std::atomic<bool> was_used{false};

Reservations& reservations() {
  static auto* instance = new Reservations();  // Leaked: programs free memory during exit.
  return *instance;
}

void lock_reservations() { mutex.lock(); }
void unlock_reservations() { mutex.unlock(); }
[[maybe_unused]] const int fork_handlers =
    pthread_atfork(lock_reservations, unlock_reservations, unlock_reservations);

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

// The entry whose range holds the address, or null.
template <class Ranges>
typename Ranges::value_type* holding(Ranges& ranges, uintptr_t address) {
  auto after = ranges.upper_bound(address);
  if (after == ranges.begin()) return nullptr;
  auto& entry = *--after;
  return address - entry.first < entry.second.size ? &entry : nullptr;
}

void* map_nothing(void* address, size_t size, int flags) {
  return mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

// Null if the system has no such range, or none at `wanted`.
char* take_addresses(void* wanted, size_t size) {
  const size_t slack = wanted ? 0 : kGranule;
  char* const mapped = static_cast<char*>(map_nothing(wanted, size + slack, 0));
  if (mapped == MAP_FAILED) return nullptr;
  if (wanted) {
    if (mapped == wanted) return mapped;
    munmap(mapped, size);
    return nullptr;
  }
  const size_t head = -number(mapped) % kGranule;
  if (head > 0) munmap(mapped, head);
  munmap(mapped + head + size, slack - head);
  return mapped + head;
}

// The mapping that starts at the address, or null. The caller holds the lock.
Mapping* mapping_at(const void* address) {
  auto* const reservation = holding(reservations(), number(address));
  if (reservation == nullptr) return nullptr;
  const auto found = reservation->second.mappings.find(number(address));
  return found == reservation->second.mappings.end() ? nullptr : &found->second;
}

aclError enter_mapping(const char* who, void* address, size_t size, void* handle) {
  const std::lock_guard lock(mutex);
  const Physical* const physical = HandlePool<Physical>::find(handle);
  if (physical == nullptr) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "handle was freed, or never made");
  }
  if (size == 0 || size > physical->pages->size) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "size is ", size, ", but handle has ",
                  physical->pages->size, " bytes");
  }
  size = round_up(size, kGranule);
  const uintptr_t start = number(address);
  auto* const reservation = holding(reservations(), start);
  if (!reservation || size > reservation->second.size - (start - reservation->first)) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who,
                  "virPtr and size are not within a range from aclrtReserveMemAddress");
  }
  if (start % kGranule != 0) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "virPtr is not a multiple of ", kGranule);
  }
  auto& mappings = reservation->second.mappings;
  const auto next = mappings.lower_bound(start);
  if (holding(mappings, start) || (next != mappings.end() && next->first < start + size)) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "virPtr's range is already mapped");
  }
  // With an old size of 0, this shows the same pages at a second address.
  if (mremap(physical->pages->start, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) ==
      MAP_FAILED) {
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, "the system refused: ", strerror(errno));
  }
  mappings[start] = {size, physical->pages};
  return ACL_SUCCESS;
}

bool is_mapped_at(const void* address) {
  const std::lock_guard lock(mutex);
  return mapping_at(address) != nullptr;
}

// Null unless a mapping started there. The pages are given up outside the lock.
std::shared_ptr<Pages> remove_mapping(void* address) {
  const std::lock_guard lock(mutex);
  Mapping* const mapping = mapping_at(address);
  if (mapping == nullptr) return nullptr;
  map_nothing(address, mapping->size, MAP_FIXED);
  std::shared_ptr<Pages> pages = std::move(mapping->pages);
  holding(reservations(), number(address))->second.mappings.erase(number(address));
  return pages;
}

}  // namespace

aclError reserve_addresses(const char* who, size_t size, void* wanted, void** address) {
  if (number(wanted) % kGranule != 0) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "expectPtr is not a multiple of ", kGranule);
  }
  char* const start = size < kLargest ? take_addresses(wanted, round_up(size, kGranule)) : nullptr;
  if (start == nullptr) {
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, "the host has no free range of ", size,
                  " bytes", wanted ? " at expectPtr" : "");
  }
  const std::lock_guard lock(mutex);
  reservations()[number(start)].size = round_up(size, kGranule);
  was_used = true;
  *address = start;
  return ACL_SUCCESS;
}

aclError release_addresses(const char* who, void* address) {
  const std::lock_guard lock(mutex);
  const auto found = reservations().find(number(address));
  if (found == reservations().end()) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who,
                  "virPtr is not from aclrtReserveMemAddress, or is released");
  }
  if (!found->second.mappings.empty()) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who,
                  "virPtr still has memory mapped; call aclrtUnmapMem first");
  }
  munmap(address, found->second.size);
  reservations().erase(found);
  return ACL_SUCCESS;
}

aclError allocate_physical(const char* who, int32_t device, size_t size, void** handle) {
  if (size < kLargest) size = round_up(size, kGranule);
  if (const aclError status = charge(who, device, size)) return status;
  void* const start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    refund(device, size);
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, who, "the host has no ", size, " bytes to give");
  }
  if (softNpuIsStrict()) std::memset(start, 0xFF, size);
  *handle = HandlePool<Physical>::create(
      [&](Physical& physical) { physical.pages = std::make_shared<Pages>(device, start, size); });
  return ACL_SUCCESS;
}

aclError free_physical(const char* who, void* handle) {
  std::shared_ptr<Pages> pages;  // Given up outside the lock.
  const std::lock_guard lock(mutex);
  const auto take = [&](Physical& physical) { pages = std::move(physical.pages); };
  if (HandlePool<Physical>::destroy(handle, take)) return ACL_SUCCESS;
  return report(ACL_ERROR_RT_PARAM_INVALID, who, "handle was freed, or never made");
}

aclError map_physical(const char* who, void* address, size_t size, void* handle) {
  if (const aclError status = enter_mapping(who, address, size, handle)) return status;
  softNpuTrackMemory(address, round_up(size, kGranule), /*isPinned=*/false, nullptr);
  return ACL_SUCCESS;
}

aclError unmap_physical(const char* who, void* address) {
  if (is_mapped_at(address)) {
    if (const aclError status = untrack_if_idle(who, "virPtr", address)) return status;
    if (remove_mapping(address)) return ACL_SUCCESS;
  }
  return report(ACL_ERROR_RT_PARAM_INVALID, who, "virPtr is not where aclrtMapMem has mapped");
}

const char* fault_of_reserved_range(const void* base, int64_t begin, int64_t end) {
  if (!was_used.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(mutex);
  auto* const reservation = holding(reservations(), number(base));
  if (reservation == nullptr) return nullptr;
  const int64_t offset = number(base) - reservation->first;
  if (begin < -offset) return "starts before its allocation";
  if (end > static_cast<int64_t>(reservation->second.size) - offset) {
    return "runs past the end of its allocation";
  }
  for (uintptr_t next = number(base) + begin; next < number(base) + end;) {
    const auto* const mapping = holding(reservation->second.mappings, next);
    if (mapping == nullptr) return "is not all mapped";
    next = mapping->first + mapping->second.size;
  }
  return nullptr;
}

}  // namespace cann::runtime
