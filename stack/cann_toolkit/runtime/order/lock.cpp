#include "runtime/order/lock.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

namespace cann::runtime {
namespace {

struct Doomed {
  void (*destroy)(void*);
  void* state;
};

// Every operator takes the lock three times, nearly always at once and for a moment. A flag costs
// half of what a mutex does, as releasing it is a plain store.
std::atomic<bool> is_held{false};

[[gnu::cold]] void wait_for_the_lock() {
  constexpr int kYields = 100;  // A longer wait is for a checksum, which may take milliseconds.
  for (int tries = 0; is_held.exchange(true, std::memory_order_acquire); ++tries) {
    if (tries < kYields) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

void lock() {
  if (is_held.exchange(true, std::memory_order_acquire)) wait_for_the_lock();
}

void unlock() { is_held.store(false, std::memory_order_release); }

[[maybe_unused]] const int fork_handlers = pthread_atfork(lock, unlock, unlock);

}  // namespace

void Lock::acquire() { lock(); }

void Lock::release() {
  auto& waiting = immortal<std::vector<Doomed>>();
  if (waiting.empty()) return unlock();
  const std::vector<Doomed> taken = std::exchange(waiting, {});
  unlock();
  for (const Doomed& doomed : taken) doomed.destroy(doomed.state);
}

void destroy_later(void (*destroy)(void*), void* state) {
  immortal<std::vector<Doomed>>().push_back({destroy, state});
}

}  // namespace cann::runtime
