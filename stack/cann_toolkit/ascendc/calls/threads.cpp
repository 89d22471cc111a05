// SIMT threads. They run one after another on one stack. A thread that must wait keeps that stack,
// and the next thread takes a new one; so code with no barrier costs no more than a loop.
#include "ascendc/engine/threads.h"

#include <utility>

#include "ascendc/machine/call.h"

namespace softnpu {

__thread Extent threadIdx, blockDim, blockIdx, gridDim;

class ThreadGroup {
 public:
  ThreadGroup(Extent extent, void (*body)(void*), void* context)
      : extent_(extent), body_(body), context_(context), threads_(extent.x * extent.y * extent.z) {}

  void run() {
    while (started_ < threads_.size() && !stopped_) {
      fibers_.push_back(std::make_unique<Fiber>(kStackBytes));
      fibers_.back()->prepare(run_new_threads, this);
      fibers_.back()->resume();
    }
    while (!stopped_ && (release_warps() || release_block())) continue;
    if (!stopped_) return;
    // Those that still wait must unwind.
    for (size_t i = 0; i < started_; ++i) {
      if (threads_[i].state != State::kEnded) resume(i);
    }
    throw Stop{};
  }

  void barrier() { wait(State::kAtBarrier); }

  uint32_t share(uint64_t value, uint64_t (&values)[kWarpSize]) {
    Thread& thread = threads_[running_];
    thread.offered = value;
    thread.received = values;
    wait(State::kInWarpCall);
    return thread.partners;
  }

 private:
  static constexpr size_t kStackBytes = 256 << 10;

  enum class State { kReady, kAtBarrier, kInWarpCall, kEnded };
  struct Thread {
    State state = State::kReady;
    Fiber* fiber = nullptr;
    uint64_t offered = 0;
    uint64_t* received = nullptr;
    uint32_t partners = 0;
  };

  static void run_new_threads(void* group) {
    auto& self = *static_cast<ThreadGroup*>(group);
    Fiber* fiber = self.fibers_.back().get();
    while (self.started_ < self.threads_.size() && !self.stopped_) {
      Thread& thread = self.threads_[self.started_];
      thread.fiber = fiber;
      self.enter(self.started_++);
      try {
        self.body_(self.context_);
      } catch (const Stop&) {
        self.stopped_ = true;
      }
      thread.state = State::kEnded;
    }
  }

  void enter(uint32_t index) {
    running_ = index;
    threadIdx = {index % extent_.x, index / extent_.x % extent_.y, index / extent_.x / extent_.y};
  }

  void wait(State state) {
    threads_[running_].state = state;
    threads_[running_].fiber->yield();
    if (stopped_) throw Stop{};
  }

  void resume(size_t index) {
    enter(index);
    threads_[index].state = State::kReady;
    threads_[index].fiber->resume();
  }

  bool any_is(size_t begin, size_t end, State state) const {
    return std::any_of(threads_.begin() + begin, threads_.begin() + end,
                       [&](const Thread& thread) { return thread.state == state; });
  }

  bool release(size_t begin, size_t end, State state) {
    if (!any_is(begin, end, state)) return false;
    for (size_t i = begin; i < end; ++i) {
      if (threads_[i].state == state) resume(i);
    }
    return true;
  }

  bool release_warps() {
    bool released = false;
    for (size_t begin = 0; begin < threads_.size(); begin += kWarpSize) {
      const size_t end = std::min(begin + kWarpSize, threads_.size());
      uint64_t values[kWarpSize] = {};
      uint32_t partners = 0;
      for (size_t i = begin; i < end; ++i) {
        values[i - begin] = threads_[i].offered;
        partners |= uint32_t{threads_[i].state == State::kInWarpCall} << (i - begin);
      }
      for (size_t i = begin; i < end; ++i) {
        if (threads_[i].state != State::kInWarpCall) continue;
        std::copy(values, values + kWarpSize, threads_[i].received);
        threads_[i].partners = partners;
      }
      released |= release(begin, end, State::kInWarpCall);
    }
    return released;
  }

  // As on a GPU, a thread that has ended does not hold up the others.
  bool release_block() { return release(0, threads_.size(), State::kAtBarrier); }

  const Extent extent_;
  void (*const body_)(void*);
  void* const context_;
  std::vector<Thread> threads_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  size_t started_ = 0, running_ = 0;
  bool stopped_ = false;
};

namespace {

ThreadGroup& running_group(const Caller& caller) {
  ThreadGroup* group = Core::current().threads;
  if (group == nullptr) refuse(caller, "is for SIMT code, which asc_vf_call starts");
  return *group;
}

}  // namespace

void run_threads(const Caller& caller, Extent threads, void (*body)(void*), void* context) {
  constexpr double kMostThreads = 2048;
  const Call call(caller, Pipe::kVector);
  call.require_950();
  const double count = 1.0 * threads.x * threads.y * threads.z;
  if (count > kMostThreads) call.refuse(text("asks for ", count, " threads, but a core has 2048"));
  Core& core = call.core;
  if (core.threads != nullptr) call.refuse("is called from SIMT code");
  blockDim = threads;
  blockIdx = {static_cast<uint32_t>(core.index), 0, 0};
  gridDim = {static_cast<uint32_t>(core.launch.request.blocks), 1, 1};
  ThreadGroup group(threads, body, context);
  core.threads = &group;
  group.run();
  core.threads = nullptr;
  // The threads wrote through raw pointers, so marks may be out of date.
  core.undefined.keep_only_fresh();
}

void thread_barrier(const Caller& caller) { running_group(caller).barrier(); }

uint32_t share_in_warp(const Caller& caller, uint64_t value, uint64_t (&values)[kWarpSize]) {
  return running_group(caller).share(value, values);
}

}  // namespace softnpu
