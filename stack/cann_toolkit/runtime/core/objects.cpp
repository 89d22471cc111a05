// Contexts, streams and events.
#include "runtime/core/determinism.h"
#include "runtime/core/state.h"
#include "soft_npu/host.h"

namespace cann::runtime {
namespace {

thread_local void* current = nullptr;
std::atomic<void*> default_contexts[kMaxDevices];

void clear_options(Context& context) {
  for (auto& option : context.options) option = Context::kUnset;
}

void* new_context(int32_t device, bool is_default) {
  return HandlePool<Context>::create([&](Context& context) {
    context.device = device;
    context.is_default = is_default;
    clear_options(context);
  });
}

}  // namespace

void* create_context(int32_t device) { return new_context(device, false); }

void* create_stream() {
  return HandlePool<Stream>::create([](Stream& stream) { stream.context = current; });
}

void* create_event() {
  return HandlePool<Event>::create([](Event& event) { event.recorded_ns = 0; });
}

template <class T>
T* find(void* handle) {
  return HandlePool<T>::find(handle);
}

template <class T>
bool destroy(void* handle) {
  return HandlePool<T>::destroy(handle);
}

#define CANN_INSTANTIATE(T)   \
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

void* default_context(int32_t device) {
  void* existing = default_contexts[device];
  if (existing != nullptr) return existing;
  void* fresh = new_context(device, true);
  if (default_contexts[device].compare_exchange_strong(existing, fresh)) return fresh;
  destroy<Context>(fresh);
  return existing;
}

void reset_default_context(int32_t device) {
  if (Context* context = find<Context>(default_contexts[device])) clear_options(*context);
  const Context* own = current_context();
  if (own != nullptr && own->device == device) current = nullptr;
}

Context* current_context() { return find<Context>(current); }

void* current_context_handle() { return current; }

void set_current_context(void* handle) { current = handle; }

}  // namespace cann::runtime

bool softNpuIsDeterministic() {
  if (cann::runtime::DeterministicScope::is_active()) return true;
  const auto* context = cann::runtime::current_context();
  return context != nullptr && context->options[ACL_OPT_DETERMINISTIC] > 0;
}
