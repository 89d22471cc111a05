// Order among the pipes of a core, and among cores.
#pragma once

#include "tensors.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
// clang-format off
enum event_t : int {
  EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7,
};
// clang-format on

namespace softnpu {

constexpr bool is_of_cube(pipe_t pipe) {
  return pipe == PIPE_M || pipe == PIPE_MTE1 || pipe == PIPE_FIX;
}

// clang-format off
constexpr Pipe pipe_of(pipe_t pipe) {
  switch (pipe) {
    case PIPE_V:    return Pipe::kVector;
    case PIPE_MTE2: return Pipe::kIn;
    case PIPE_MTE3: return Pipe::kOut;
    case PIPE_ALL:  return Pipe::kAll;
    default:        return Pipe::kScalar;
  }
}
// clang-format on

constexpr uint8_t event(pipe_t from, pipe_t to) { return from << 4 | to; }

// The pipes of a flag, which must be two single ones of a vector core.
inline Route route_of(const Caller& caller, pipe_t from, pipe_t to) {
  if (is_of_cube(from) || is_of_cube(to) || from == PIPE_ALL || to == PIPE_ALL) {
    refuse(caller, "names a pipe that a vector core lacks. The software NPU does not run Cube");
  }
  return {pipe_of(from), pipe_of(to)};
}

// The signals from 0 to 15 are those of CrossCoreSetFlag.
inline constexpr int64_t kSyncAllSignal = 16;
constexpr int64_t signal_of_block(int64_t block, int64_t id) { return (block + 1) << 32 | id; }

inline void meet(const Caller& caller, int64_t cores) {
  barrier(Pipe::kAll);
  signal(kSyncAllSignal);
  wait_for_signals(caller, kSyncAllSignal, cores);
}

}  // namespace softnpu

inline void pipe_barrier(pipe_t pipe) { softnpu::barrier(softnpu::pipe_of(pipe)); }

inline void set_flag(pipe_t from, pipe_t to, int id, SOFT_NPU_SITE) {
  const softnpu::Route route = softnpu::route_of({"SetFlag", site}, from, to);
  softnpu::set_flag({"SetFlag", site}, route.producer, route.consumer, id);
}

inline void wait_flag(pipe_t from, pipe_t to, int id, SOFT_NPU_SITE) {
  const softnpu::Route route = softnpu::route_of({"WaitFlag", site}, from, to);
  softnpu::wait_flag({"WaitFlag", site}, route.producer, route.consumer, id);
}

namespace AscendC {

using TEventID = int8_t;

#define SOFT_NPU_BOTH_WAYS(a, b) \
  a##_##b = softnpu::event(PIPE_##a, PIPE_##b), b##_##a = softnpu::event(PIPE_##b, PIPE_##a)
enum class HardEvent : uint8_t {
  SOFT_NPU_BOTH_WAYS(S, V),
  SOFT_NPU_BOTH_WAYS(S, MTE2),
  SOFT_NPU_BOTH_WAYS(S, MTE3),
  SOFT_NPU_BOTH_WAYS(V, MTE2),
  SOFT_NPU_BOTH_WAYS(V, MTE3),
  SOFT_NPU_BOTH_WAYS(MTE2, MTE3),
  V_V = softnpu::event(PIPE_V, PIPE_V),
  // Cube's, which shared headers name.
  SOFT_NPU_BOTH_WAYS(M, V),
  SOFT_NPU_BOTH_WAYS(M, MTE1),
  SOFT_NPU_BOTH_WAYS(M, MTE2),
  SOFT_NPU_BOTH_WAYS(M, FIX),
  SOFT_NPU_BOTH_WAYS(MTE1, MTE2),
  SOFT_NPU_BOTH_WAYS(MTE1, MTE3),
  SOFT_NPU_BOTH_WAYS(FIX, MTE2),
  SOFT_NPU_BOTH_WAYS(FIX, MTE3),
  MAX = 0xFF,
};
#undef SOFT_NPU_BOTH_WAYS

}  // namespace AscendC

namespace softnpu {

constexpr pipe_t source_of(AscendC::HardEvent event) { return pipe_t(uint8_t(event) >> 4); }
constexpr pipe_t target_of(AscendC::HardEvent event) { return pipe_t(uint8_t(event) & 15); }

}  // namespace softnpu

namespace AscendC {

template <HardEvent kEvent>
void SetFlag(int32_t id, SOFT_NPU_SITE) {
  ::set_flag(softnpu::source_of(kEvent), softnpu::target_of(kEvent), id, site);
}
template <HardEvent kEvent>
void WaitFlag(int32_t id, SOFT_NPU_SITE) {
  ::wait_flag(softnpu::source_of(kEvent), softnpu::target_of(kEvent), id, site);
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  void SetFlag(TEventID id, SOFT_NPU_SITE) { ::set_flag(kFrom, kTo, id, site); }
  void WaitFlag(TEventID id, SOFT_NPU_SITE) { ::wait_flag(kFrom, kTo, id, site); }
};

template <pipe_t kPipe>
void PipeBarrier() {
  pipe_barrier(kPipe);
}

enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT kMemory>
void DataSyncBarrier() {
  pipe_barrier(PIPE_ALL);
}

template <bool kVectorCoresOnly = true>
void SyncAll(SOFT_NPU_SITE) {
  if (__NPU_ARCH__ != 2201 && __NPU_ARCH__ != 3510) {
    softnpu::refuse({"SyncAll", site}, "needs its two workspaces on this chip");
  }
  softnpu::meet({"SyncAll", site}, softnpu::block_count());
}
template <bool kVectorCoresOnly = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t cores = 0,
             SOFT_NPU_SITE) {
  softnpu::meet({"SyncAll", site}, cores > 0 ? cores : softnpu::block_count());
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, SOFT_NPU_SITE) {
  if (kMode != 0) {
    softnpu::refuse({"CrossCoreSetFlag", site},
                    "has only mode 0 here. The others are for kernels that use Cube");
  }
  softnpu::signal(id);
}
template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, SOFT_NPU_SITE) {
  pipe_barrier(PIPE_ALL);
  softnpu::wait_for_signals({"CrossCoreWaitFlag", site}, id, softnpu::block_count());
}

template <bool kVectorCoresOnly = true>
void IBSet(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id) {
  pipe_barrier(PIPE_ALL);
  softnpu::signal(softnpu::signal_of_block(block, id));
}
template <bool kVectorCoresOnly = true>
void IBWait(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id,
            SOFT_NPU_SITE) {
  pipe_barrier(PIPE_ALL);
  softnpu::wait_for_signals({"IBWait", site}, softnpu::signal_of_block(block, id), 1);
}

}  // namespace AscendC
