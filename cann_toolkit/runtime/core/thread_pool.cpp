#include "runtime/core/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

namespace cann::runtime {
namespace {

constexpr int kMaxThreads = 1024;
// Long enough to span the gap between two operators; waking a sleeper takes about as long.
constexpr std::chrono::microseconds kSpinTime{100};

int32_t configured_threads() {
  const char* value = std::getenv("OMP_NUM_THREADS");
  long count = value != nullptr ? std::strtol(value, nullptr, 10) : 0;
  if (count < 1) {
    cpu_set_t cpus;
    const bool known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    count = known ? CPU_COUNT(&cpus) : std::thread::hardware_concurrency();
  }
  return static_cast<int32_t>(std::clamp<long>(count, 1, kMaxThreads));
}

// A counter that a thread can wait on.
class Signal {
 public:
  void raise() {
    {
      std::lock_guard lock(mutex_);
      ++count_;
    }
    changed_.notify_all();
  }

  void wait_for(uint64_t count) {
    const auto reached = [&] { return count_ >= count; };
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < deadline) {
      if (reached()) return;
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, reached);
  }

 private:
  std::atomic<uint64_t> count_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

class Pool {
 public:
  explicit Pool(int32_t threads) {
    try {
      for (; helpers_ < threads - 1; ++helpers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      // The threads that did start share the work.
    }
  }

  void run(int32_t count, softNpuWorker worker, void* context) {
    std::unique_lock turn(busy_, std::try_to_lock);
    if (!turn) {  // Another caller has the helpers, and so the other cores.
      for (int32_t index = 0; index < count; ++index) worker(context, index);
      return;
    }
    job_ = {count, worker, context};
    next_ = 0;
    started_.raise();
    work();
    finished_.wait_for(++jobs_ * helpers_);
  }

 private:
  struct Job {
    int32_t count;
    softNpuWorker worker;
    void* context;
  };

  void work() {
    for (int32_t index; (index = next_++) < job_.count;) job_.worker(job_.context, index);
  }

  [[noreturn]] void serve() {
    for (uint64_t job = 1;; ++job) {
      started_.wait_for(job);
      work();
      finished_.raise();
    }
  }

  int32_t helpers_ = 0;
  std::mutex busy_;
  Job job_{};
  uint64_t jobs_ = 0;
  std::atomic<int32_t> next_{0};
  Signal started_, finished_;
};

int32_t thread_count() {
  static const int32_t count = configured_threads();
  return count;
}

void run(int32_t count, softNpuWorker worker, void* context) {
  static auto* pool = new Pool(thread_count());  // Leaked: its threads outlive main.
  pool->run(count, worker, context);
}

}  // namespace

const softNpuThreadPool kBuiltInPool = {thread_count, run};

}  // namespace cann::runtime
