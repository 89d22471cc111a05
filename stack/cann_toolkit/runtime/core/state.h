// The process's runtime state. It lives in libsoft_npu_core, so that libascendcl and libacl_rt,
// which both hold the C functions, agree. Not a stable interface.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "acl/acl_base.h"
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

// objects.cpp
struct Context {
  static constexpr HandleKind kKind = HandleKind::kContext;
  static constexpr int64_t kUnset = -1;
  int32_t device = 0;
  bool is_default = false;
  std::atomic<int64_t> options[2];  // By aclSysParamOpt.
};

struct Stream {
  static constexpr HandleKind kKind = HandleKind::kStream;
  void* context = nullptr;  // The handle of the context that it was made in.
};

struct Event {
  static constexpr HandleKind kKind = HandleKind::kEvent;
  std::atomic<int64_t> recorded_ns;  // 0 until it is recorded.
};

void* create_context(int32_t device);
void* create_stream();
void* create_event();

// For T among Context, Stream and Event.
template <class T>
ACL_FUNC_VISIBILITY T* find(void* handle);  // Null unless the handle is live.
template <class T>
ACL_FUNC_VISIBILITY bool destroy(void* handle);

std::atomic<bool>& initialised();
std::atomic<bool>& finalised();

void* default_context(int32_t device);
void reset_default_context(int32_t device);
Context* current_context();  // Null if this thread has none, or it was destroyed.
void* current_context_handle();
void set_current_context(void* handle);

// memory.cpp
inline constexpr int32_t kHost = -1;
aclError allocate(const char* who, int32_t device, size_t size, void** address);
bool release(void* address, bool on_host);
struct Allocation {
  void* start = nullptr;
  size_t size = 0;
};
// The live block that holds the address, if there is one.
Allocation find_allocation(const void* address);
// What is wrong with using these bytes, or null. Memory from elsewhere is taken on trust.
const char* fault_of_range(const void* start, size_t size);

}  // namespace cann::runtime

#pragma GCC visibility pop
