// The library's fills and broadcasts.
#pragma once

#include "../api/lanes.h"
#include "../engine/library.h"

namespace softnpu {

template <class T>
void broadcast(Site site, const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& from,
               int rank, const uint32_t* to_shape, const uint32_t* from_shape,
               bool padded = false) {
  const Caller caller{"Broadcast", site};
  if (rank < 1 || rank > View::kMaxRank) refuse(caller, "takes 1 to 9 dimensions");
  View view{rank};
  int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (from_shape[axis] != to_shape[axis] && from_shape[axis] != 1) {
      refuse(caller, "gets a source dimension that is neither 1 nor the result's");
    }
    view.sizes[axis] = to_shape[axis];
    view.from_strides[axis] = from_shape[axis] == 1 ? 0 : stride;
    stride *= from_shape[axis];
    constexpr int kPerBlock = kBlockBytes / sizeof(T);
    if (padded && axis == rank - 1) stride = (stride + kPerBlock - 1) / kPerBlock * kPerBlock;
  }
  copy_view(caller, to.place(), from.place(), sizeof(T), view);
}

}  // namespace softnpu

namespace AscendC {

#define SOFT_NPU_FILL(Name)                                                                      \
  template <class T>                                                                             \
  void Name(const GlobalTensor<T>& dst, uint64_t count, softnpu::Exactly<T> value = {},          \
            SOFT_NPU_SITE) {                                                                     \
    softnpu::fill_global({#Name, site}, dst.place(), count, sizeof(T), softnpu::to_bits(value)); \
  }
SOFT_NPU_FILL(Fill)
SOFT_NPU_FILL(InitGlobalMemory)
SOFT_NPU_FILL(InitOutput)
#undef SOFT_NPU_FILL

#define SOFT_NPU_PROGRESSION(Name)                                                          \
  template <class T>                                                                        \
  void Name(const LocalTensor<T>& dst, softnpu::Exactly<T> start, softnpu::Exactly<T> step, \
            int32_t count, SOFT_NPU_SITE) {                                                 \
    using namespace softnpu;                                                                \
    progression({#Name, site}, operand(dst), scalar(start), scalar(step), first(count));    \
  }
SOFT_NPU_PROGRESSION(Arange)
SOFT_NPU_PROGRESSION(ArithProgression)
#undef SOFT_NPU_PROGRESSION

#define SOFT_NPU_BROADCAST(Name)                                                                   \
  template <class T, int32_t kRank, int32_t kAxis, bool isReuseSource = false>                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape,       \
            const uint32_t* src_shape, const LocalTensor<uint8_t>& /*work*/ = {}, SOFT_NPU_SITE) { \
    softnpu::broadcast(site, dst, src, kRank, dst_shape, src_shape);                               \
  }
SOFT_NPU_BROADCAST(BroadCast)
SOFT_NPU_BROADCAST(Broadcast)
#undef SOFT_NPU_BROADCAST

// Ascend 950's form, for any rank.
struct BroadcastTiling {
  uint32_t rank = 0;
  bool srcInnerPad = false;
};

template <class T, int kRank = -1, uint32_t* kDstShape = nullptr, uint32_t* kSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool padded,
                            BroadcastTiling& tiling) {
  tiling = {rank, padded};
}
template <class T, int kRank = -1, uint32_t* kDstShape = nullptr, uint32_t* kSrcShape = nullptr,
          bool kPadded = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape,
               const uint32_t* src_shape, const BroadcastTiling* tiling, SOFT_NPU_SITE) {
  softnpu::broadcast(site, dst, src, tiling->rank, dst_shape, src_shape, tiling->srcInnerPad);
}

}  // namespace AscendC
