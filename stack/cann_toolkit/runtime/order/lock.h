// The one lock of runtime/order/. Every function in this folder needs it held, except those of
// calls.h, soft_npu/streams.h and python.h. Work never runs under it.
#pragma once

namespace cann::runtime {

class Lock {
 public:
  Lock() { acquire(); }
  Lock(const Lock&) = delete;
  ~Lock() { release(); }

  template <class Action>
  auto while_released(Action action) {
    struct Released {
      Released() { release(); }
      ~Released() { acquire(); }
    };
    const Released released;
    return action();
  }

 private:
  static void acquire();
  static void release();
};

// Calls `destroy(state)` once the lock is released, as it may free memory or take the GIL.
void destroy_later(void (*destroy)(void*), void* state);

// For state that must outlive static destructors: programs free memory during exit.
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace cann::runtime
