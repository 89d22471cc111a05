// Storage for the objects behind C handles.
#pragma once

#include <atomic>
#include <mutex>

namespace cann {

// Slots are never returned to the system, so a stale or twice-freed handle is seen as such rather
// than crashing. An object keeps its old contents, and so the capacity of its vectors, when reused.
template <class T>
class HandlePool {
 public:
  static T* acquire() {
    Slot* slot = instance().take_oldest();
    if (slot == nullptr) slot = new Slot();
    slot->live.store(true, std::memory_order_release);
    return slot;
  }

  static bool is_live(const T* handle) {
    return handle != nullptr && static_cast<const Slot*>(handle)->live.load();
  }

  // False if the handle was not live.
  static bool release(const T* handle) {
    if (handle == nullptr) return false;
    auto* slot = static_cast<Slot*>(const_cast<T*>(handle));
    if (!slot->live.exchange(false)) return false;
    instance().put(slot);
    return true;
  }

 private:
  struct Slot : T {
    std::atomic<bool> live{false};
    Slot* next = nullptr;
  };

  // A freed slot waits behind this many others, so that a stale handle stays invalid for a while.
  static constexpr int kQuarantine = 32;

  static HandlePool& instance() {
    static auto* pool = new HandlePool();  // Leaked: handles may be used during exit.
    return *pool;
  }

  Slot* take_oldest() {
    std::lock_guard lock(mutex_);
    if (free_count_ <= kQuarantine) return nullptr;
    --free_count_;
    Slot* slot = oldest_;
    oldest_ = slot->next;
    return slot;
  }

  void put(Slot* slot) {
    std::lock_guard lock(mutex_);
    (free_count_++ == 0 ? oldest_ : newest_->next) = slot;
    newest_ = slot;
  }

  std::mutex mutex_;
  Slot* oldest_ = nullptr;
  Slot* newest_ = nullptr;
  int64_t free_count_ = 0;
};

}  // namespace cann
