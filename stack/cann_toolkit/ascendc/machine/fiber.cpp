#include "ascendc/machine/fiber.h"

#include <sys/mman.h>

#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace softnpu {
namespace {

// The largest page that Linux uses by default on x86-64 or AArch64.
constexpr size_t kGuardBytes = 64 << 10;

#ifdef __SANITIZE_ADDRESS__
constexpr auto start_switch = __sanitizer_start_switch_fiber;
constexpr auto finish_switch = __sanitizer_finish_switch_fiber;
#else
void start_switch(void**, const void*, size_t) {}
void finish_switch(void*, const void**, size_t*) {}
#endif

}  // namespace

GuardedPages::GuardedPages(size_t bytes) : size_(bytes) {
  void* pages = mmap(nullptr, bytes + 2 * kGuardBytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<uint8_t*>(pages) + kGuardBytes;
  if (mprotect(data_, bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(pages, bytes + 2 * kGuardBytes);
    throw std::bad_alloc();
  }
}

GuardedPages::~GuardedPages() { munmap(data_ - kGuardBytes, size_ + 2 * kGuardBytes); }

void Fiber::prepare(void (*body)(void*), void* context) {
  body_ = body;
  context_ = context;
  returned_ = false;
  getcontext(&inside_);
  inside_.uc_stack.ss_sp = stack_.data();
  inside_.uc_stack.ss_size = stack_.size();
  inside_.uc_link = &outside_;
  // makecontext passes only ints.
  const auto self = reinterpret_cast<uint64_t>(this);
  makecontext(&inside_, reinterpret_cast<void (*)()>(enter), 2, static_cast<uint32_t>(self >> 32),
              static_cast<uint32_t>(self));
}

void Fiber::enter(uint32_t high, uint32_t low) {
  Fiber& self = *reinterpret_cast<Fiber*>(uint64_t{high} << 32 | low);
  finish_switch(nullptr, &self.outer_stack_, &self.outer_size_);
  self.body_(self.context_);
  self.returned_ = true;
  start_switch(nullptr, self.outer_stack_, self.outer_size_);
}

void Fiber::resume() {
  void* frames = nullptr;
  start_switch(&frames, stack_.data(), stack_.size());
  swapcontext(&outside_, &inside_);
  finish_switch(frames, nullptr, nullptr);
}

void Fiber::yield() {
  void* frames = nullptr;
  start_switch(&frames, outer_stack_, outer_size_);
  swapcontext(&inside_, &outside_);
  finish_switch(frames, &outer_stack_, &outer_size_);
}

}  // namespace softnpu
