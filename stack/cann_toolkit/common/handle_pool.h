// The objects behind C handles.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace cann {

enum class HandleKind : uint8_t {
  kContext = 1,
  kStream,
  kEvent,
  kTensor,
  kScalar,
  kIntArray,
  kFloatArray,
  kBoolArray,
  kTensorList,
  kExecutor,
  kDataBuffer,
  kTensorDesc,
  kDataset,
  kModelDesc,
  kGraph,
  kTaskGroup,
  kScalarList,
  kPhysicalMemory,
};

// A handle is a number, not an address: the kind, how often its slot has been used, and the slot.
// So one that is stale, of another kind or made up finds nothing, however much later it comes.
// T names its kind as T::kKind. It keeps its contents, and so its vectors' capacity, when reused.
template <class T>
class HandlePool {
 public:
  // fill(object) makes the object ready, before any thread can find it. Null if no slot is left.
  template <class F>
  static void* create(F fill) {
    Slot* slot = take();
    if (slot == nullptr) return nullptr;
    fill(slot->object);
    const uintptr_t handle = static_cast<uintptr_t>(T::kKind) << (kSlotBits + kUseBits) |
                             uintptr_t{++slot->uses} << kSlotBits | slot->index;
    slot->handle.store(handle, std::memory_order_release);
    return reinterpret_cast<void*>(handle);
  }

  // Null unless the handle is live.
  static T* find(const void* handle) {
    Slot* slot = slot_of(handle);
    return slot && slot->handle.load(std::memory_order_acquire) == number(handle) ? &slot->object
                                                                                  : nullptr;
  }

  // False unless the handle was live. Of threads that race, one wins and calls finish(object).
  template <class F>
  static bool destroy(const void* handle, F finish) {
    Slot* slot = slot_of(handle);
    uintptr_t expected = number(handle);
    if (!slot || !slot->handle.compare_exchange_strong(expected, 0)) return false;
    finish(slot->object);
    std::lock_guard lock(mutex_);
    slot->next = free_;
    free_ = slot;
    return true;
  }

  static bool destroy(const void* handle) {
    return destroy(handle, [](T&) {});
  }

 private:
  static_assert(sizeof(uintptr_t) == 8);
  static constexpr int kSlotBits = 27, kUseBits = 32;
  static constexpr uint32_t kSlots = 1 << kSlotBits, kChunk = 1024;

  struct Slot {
    std::atomic<uintptr_t> handle{0};  // 0 while it is free.
    uint32_t index = 0, uses = 0;
    Slot* next = nullptr;
    T object{};
  };

  static uintptr_t number(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }

  static Slot* slot_of(const void* handle) {
    const uint32_t index = number(handle) % kSlots;
    Slot* chunk = chunks_[index / kChunk].load(std::memory_order_acquire);
    return chunk && handle ? chunk + index % kChunk : nullptr;
  }

  static Slot* take() {
    std::lock_guard lock(mutex_);
    if (Slot* slot = free_) {
      free_ = slot->next;
      return slot;
    }
    if (count_ == kSlots) return nullptr;
    if (count_ % kChunk == 0) chunks_[count_ / kChunk] = new Slot[kChunk];
    Slot& slot = chunks_[count_ / kChunk].load()[count_ % kChunk];
    slot.index = count_++;
    return &slot;
  }

  // Chunks are never freed: handles may be used during exit.
  static inline std::atomic<Slot*> chunks_[kSlots / kChunk];
  static inline std::mutex mutex_;
  static inline Slot* free_ = nullptr;
  static inline uint32_t count_ = 0;
};

// What an opaque type of the C interface, such as aclTensor, stands for. That type is never
// defined, so a handle cannot be dereferenced by mistake.
template <class Handle>
struct Object;

template <class Handle, class F>
Handle* create_object(F fill) {
  return static_cast<Handle*>(HandlePool<Object<Handle>>::create(fill));
}

template <class Handle>
Object<Handle>* find_object(const Handle* handle) {
  return HandlePool<Object<Handle>>::find(handle);
}

template <class Handle, class... F>
bool destroy_object(const Handle* handle, F... finish) {
  return HandlePool<Object<Handle>>::destroy(handle, finish...);
}

}  // namespace cann
