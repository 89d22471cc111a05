// TPipe, and the buffers and queues that it gives UB to.
#pragma once

#include "events.h"

namespace softnpu {

class BufferOwner;

// A queue from GM is filled by MTE2, and one to GM is emptied by MTE3. Those from VECIN to VECOUT
// are both, and V does the rest.
constexpr Route route_of(AscendC::TPosition from, AscendC::TPosition to) {
  using AscendC::TPosition;
  const bool passes_through = (from == TPosition::VECIN && to == TPosition::VECOUT) ||
                              (from == TPosition::VECOUT && to == TPosition::VECIN);
  return {from == TPosition::GM || passes_through ? Pipe::kIn : Pipe::kVector,
          to == TPosition::GM || passes_through ? Pipe::kOut : Pipe::kVector};
}

constexpr AscendC::TPosition source_of(AscendC::TPosition position) {
  return position == AscendC::TPosition::VECIN ? AscendC::TPosition::GM : position;
}
constexpr AscendC::TPosition target_of(AscendC::TPosition position) {
  return position == AscendC::TPosition::VECOUT ? AscendC::TPosition::GM : position;
}

}  // namespace softnpu

namespace AscendC {

// Hints for a card's compiler, which change nothing here.
struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kHints = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(SOFT_NPU_SITE) {
    return LocalTensor<T>(softnpu::allocate_tensor({"AllocTensor", site}, queue_));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, SOFT_NPU_SITE) {
    tensor = AllocTensor<T>(site);
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, SOFT_NPU_SITE) {
    softnpu::free_tensor({"FreeTensor", site}, softnpu::route_of(kFrom, kTo), tensor.place());
  }

  template <TPosition kFilledAt, TPosition kUsedAt, class T>
  bool EnQue(const LocalTensor<T>& tensor, SOFT_NPU_SITE) {
    softnpu::enqueue({"EnQue", site}, queue_, kDepth, softnpu::route_of(kFilledAt, kUsedAt),
                     tensor.place());
    return true;
  }
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, SOFT_NPU_SITE) {
    return EnQue<kFrom, kTo>(tensor, site);
  }

  template <class T = uint8_t>
  LocalTensor<T> DeQue(SOFT_NPU_SITE) {
    return LocalTensor<T>(softnpu::dequeue({"DeQue", site}, queue_, nullptr));
  }
  template <TPosition kFilledAt, TPosition kUsedAt, class T>
  LocalTensor<T> DeQue(SOFT_NPU_SITE) {
    return DeQue<T>(site);
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, SOFT_NPU_SITE) {
    softnpu::dequeue({"DeQue", site}, queue_, &tensor.place());
  }

  int32_t GetTensorCountInQue() const { return softnpu::enqueued_count(queue_); }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
  bool HasIdleBuffer() const { return softnpu::idle_count(queue_) > 0; }
  void FreeAllEvent() { softnpu::await_freed(queue_); }

 private:
  friend class softnpu::BufferOwner;

  int32_t queue_ = -1;
};

template <TPosition kPosition, int32_t kDepth, auto kHints = 0>
class TQue : public TQueBind<softnpu::source_of(kPosition), softnpu::target_of(kPosition), kDepth,
                             kHints> {};

template <TPosition kPosition = TPosition::LCM>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get() const {
    return LocalTensor<T>(buffer_);
  }
  template <class T>
  LocalTensor<T> Get(uint32_t size) const {
    return GetWithOffset<T>(size, 0);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t byte) const {
    LocalTensor<T> tensor = Get<uint8_t>()[byte].template ReinterpretCast<T>();
    tensor.SetSize(size);
    return tensor;
  }

  // A TBuf takes a queue's calls too, but has no state and orders nothing.
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <class T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <class T>
  void EnQue(const LocalTensor<T>&) const {}
  template <class T>
  void FreeTensor(const LocalTensor<T>&) const {}

 private:
  friend class softnpu::BufferOwner;

  softnpu::Local buffer_;
};

}  // namespace AscendC

namespace softnpu {

// What TPipe and TBufPool have in common.
class BufferOwner {
 public:
  template <AscendC::TPosition kFrom, AscendC::TPosition kTo, int32_t kDepth, auto kHints>
  bool InitBuffer(AscendC::TQueBind<kFrom, kTo, kDepth, kHints>& queue, uint8_t count,
                  uint32_t bytes, SOFT_NPU_SITE) {
    require_unified({"InitBuffer", site}, kFrom);
    require_unified({"InitBuffer", site}, kTo);
    init_queue({"InitBuffer", site}, queue.queue_, arena_, count, bytes);
    return true;
  }

  template <AscendC::TPosition kPosition>
  bool InitBuffer(AscendC::TBuf<kPosition>& buffer, uint32_t bytes, SOFT_NPU_SITE) {
    require_unified({"InitBuffer", site}, kPosition);
    buffer.buffer_ = take_buffer({"InitBuffer", site}, arena_, bytes);
    return true;
  }

  bool InitBufPool(BufferOwner& pool, uint32_t bytes, SOFT_NPU_SITE) {
    const Local memory = take_buffer({"InitBufPool", site}, arena_, bytes);
    pool.arena_ = {memory.begin, memory.begin, memory.end};
    return true;
  }
  bool InitBufPool(BufferOwner& pool, uint32_t bytes, const BufferOwner& shared, SOFT_NPU_SITE) {
    Arena same{shared.arena_.begin, shared.arena_.begin, shared.arena_.end};
    const Local memory = take_buffer({"InitBufPool", site}, same, bytes);
    pool.arena_ = {memory.begin, memory.begin, memory.end};
    return true;
  }

  void Reset() {
    barrier(Pipe::kAll);
    arena_ = {arena_.begin, arena_.begin, arena_.end};
  }

  // All that no buffer has taken.
  Local spare() const { return {arena_.next, arena_.next, arena_.end}; }

 protected:
  Arena arena_;
};

}  // namespace softnpu

namespace AscendC {

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool : public softnpu::BufferOwner {};

class TPipe : public softnpu::BufferOwner {
 public:
  TPipe() { Init(); }
  ~TPipe() { Destroy(); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = default;

  void Init() {
    arena_ = softnpu::whole_unified_buffer();
    softnpu::settings().pipe = this;
  }
  void Destroy() { softnpu::barrier(softnpu::Pipe::kAll); }
  void Reset() {
    Destroy();
    arena_ = softnpu::whole_unified_buffer();
  }

  TEventID FetchEventID(HardEvent event, SOFT_NPU_SITE) {
    return free_id({"FetchEventID", site}, event, false);
  }
  template <HardEvent kEvent>
  TEventID FetchEventID(SOFT_NPU_SITE) {
    return FetchEventID(kEvent, site);
  }
  template <HardEvent kEvent>
  TEventID AllocEventID(SOFT_NPU_SITE) {
    return free_id({"AllocEventID", site}, kEvent, true);
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id, SOFT_NPU_SITE) {
    const softnpu::Route route = route_of({"ReleaseEventID", site}, kEvent);
    softnpu::release_event_id(route.producer, route.consumer, id);
  }

 private:
  static softnpu::Route route_of(const softnpu::Caller& caller, HardEvent event) {
    return softnpu::route_of(caller, softnpu::source_of(event), softnpu::target_of(event));
  }
  static TEventID free_id(const softnpu::Caller& caller, HardEvent event, bool take) {
    const softnpu::Route route = route_of(caller, event);
    return softnpu::free_event_id(caller, route.producer, route.consumer, take);
  }
};

inline TPipe* GetTPipePtr() { return static_cast<TPipe*>(softnpu::settings().pipe); }

template <class T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  tensor = LocalTensor<T>(GetTPipePtr()->spare());
  return true;
}

}  // namespace AscendC

using AscendC::GetTPipePtr;
