// A function with a stack of its own, so that it can wait without holding a thread.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace softnpu {

// Pages between two that fault when touched. They take memory only once they are used.
class GuardedPages {
 public:
  explicit GuardedPages(size_t bytes);
  ~GuardedPages();
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  uint8_t* data_;
  size_t size_;
};

class Fiber {
 public:
  explicit Fiber(size_t stack_bytes) : stack_(stack_bytes) {}

  // The next resume() calls body(context), which must not throw.
  void prepare(void (*body)(void*), void* context);
  // Runs the body until it yields or returns. Any thread may call this.
  void resume();
  void yield();
  bool has_returned() const { return returned_; }

 private:
  static void enter(uint32_t high, uint32_t low);

  GuardedPages stack_;
  void (*body_)(void*) = nullptr;
  void* context_ = nullptr;
  bool returned_ = true;
  ucontext_t inside_, outside_;
  // The stack of the code that resumed it, for AddressSanitizer.
  const void* outer_stack_ = nullptr;
  size_t outer_size_ = 0;
};

}  // namespace softnpu
