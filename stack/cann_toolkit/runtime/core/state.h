// The process's runtime state. It lives in libsoft_npu_core, so that libascendcl and libacl_rt,
// which both hold the C functions, agree. Not a stable interface.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "acl/acl_graph.h"
#include "acl/acl_rt.h"
#include "common/handle_pool.h"

#pragma GCC visibility push(default)

namespace cann::runtime {

// errors.cpp
const char* take_error();
// A launch with <<<>>> returns nothing. Its failure is kept for this thread's next wait, which asks
// for it with its own status.
void defer_error(aclError status, const char* message);
aclError or_deferred_error(aclError status);

// settings.cpp. An empty result means a bad setting, which has been reported.
inline constexpr int32_t kMaxDevices = 64;
std::optional<int32_t> device_count();

// contexts.cpp
struct Context {
  static constexpr HandleKind kKind = HandleKind::kContext;
  static constexpr int64_t kUnset = -1;
  int32_t device = 0;
  bool is_default = false;
  std::atomic<int64_t> options[2];  // By aclSysParamOpt.
  std::atomic<void*> default_stream;
};

std::atomic<bool>& initialised();
std::atomic<bool>& finalised();

aclError check_device(const char* who, int32_t device);
void* create_context(int32_t device);
aclError destroy_context(const char* who, void* handle);
void acquire_device(int32_t device);  // It becomes this thread's.
aclError release_device(const char* who, int32_t device, bool by_force);
// The device that a thread gets if it has no context, or -1.
void set_default_device(int32_t device);
Context* current_context();  // Null if this thread has none, or it was destroyed.
void* current_context_handle();
void set_current_context(void* handle);
aclError report_no_context(const char* who);

// For T among Context, Stream and Event. The last two are in runtime/order/, behind its lock.
struct Stream;
struct Event;
template <class T>
T* find(void* handle);  // Null unless the handle is live.
template <>
ACL_FUNC_VISIBILITY Context* find<Context>(void* handle);
template <>
ACL_FUNC_VISIBILITY Stream* find<Stream>(void* handle);
template <>
ACL_FUNC_VISIBILITY Event* find<Event>(void* handle);

// memory.cpp
inline constexpr int32_t kHost = -1;
aclError allocate(const char* who, int32_t device, size_t size, void** address);
aclError release(const char* who, void* address, bool on_host);
uint64_t allocated_bytes(int32_t device);
// Counts memory from elsewhere against the device's capacity, or stops counting it.
aclError charge(const char* who, int32_t device, size_t size);
void refund(int32_t device, size_t size);
struct Allocation {
  void* start = nullptr;
  size_t size = 0;
};
// The live block that holds the address, if there is one.
Allocation find_allocation(const void* address);
// What is wrong with using these bytes, or null. Memory from elsewhere is taken on trust.
const char* fault_of_range(const void* start, size_t size);

// virtual_memory.cpp
inline constexpr size_t kGranule = 2 << 20;  // A card's.
aclError reserve_addresses(const char* who, size_t size, void* wanted, void** address);
aclError release_addresses(const char* who, void* address);
aclError allocate_physical(const char* who, int32_t device, size_t size, void** handle);
aclError free_physical(const char* who, void* handle);
aclError map_physical(const char* who, void* address, size_t size, void* handle);
aclError unmap_physical(const char* who, void* address);
// As softNpuFaultOfRange, for reserved addresses.
const char* fault_of_reserved_range(const void* base, int64_t begin, int64_t end);

}  // namespace cann::runtime

#pragma GCC visibility pop
