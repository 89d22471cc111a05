// Contexts, streams and events.
#include "common/handle_pool.h"
#include "runtime/core/state.h"
#include "soft_npu/host.h"

namespace cann::runtime {
namespace {

thread_local Context* current = nullptr;
std::atomic<Context*> default_contexts[kMaxDevices];

void clear_options(Context& context) {
  for (auto& option : context.options) option = Context::kUnset;
}

}  // namespace

template <class T>
T* create() {
  return HandlePool<T>::acquire();
}

template <class T>
T* find(void* handle) {
  return HandlePool<T>::is_live(static_cast<T*>(handle)) ? static_cast<T*>(handle) : nullptr;
}

template <class T>
bool destroy(void* handle) {
  return HandlePool<T>::release(static_cast<T*>(handle));
}

#define CANN_INSTANTIATE(T)   \
  template T* create<T>();    \
  template T* find<T>(void*); \
  template bool destroy<T>(void*);
CANN_INSTANTIATE(Context)
CANN_INSTANTIATE(Stream)
CANN_INSTANTIATE(Event)

std::atomic<bool>& initialised() {
  static std::atomic<bool> flag{false};
  return flag;
}

std::atomic<bool>& finalised() {
  static std::atomic<bool> flag{false};
  return flag;
}

Context* create_context(int32_t device) {
  Context* context = create<Context>();
  context->device = device;
  context->is_default = false;
  clear_options(*context);
  return context;
}

Context* default_context(int32_t device) {
  Context* existing = default_contexts[device];
  if (existing != nullptr) return existing;
  Context* fresh = create_context(device);
  fresh->is_default = true;
  if (default_contexts[device].compare_exchange_strong(existing, fresh)) return fresh;
  destroy<Context>(fresh);
  return existing;
}

void reset_default_context(int32_t device) {
  if (Context* context = default_contexts[device]) clear_options(*context);
  if (current != nullptr && current->device == device) current = nullptr;
}

Context* current_context() { return find<Context>(current); }

void set_current_context(Context* context) { current = context; }

}  // namespace cann::runtime

bool softNpuIsDeterministic() {
  const auto* context = cann::runtime::current_context();
  return context != nullptr && context->options[ACL_OPT_DETERMINISTIC] > 0;
}
