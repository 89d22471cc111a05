// DataCopy and DataCopyPad.
#pragma once

#include "tensors.h"

namespace AscendC {

struct DataCopyParams {
  DataCopyParams() {}
  DataCopyParams(uint16_t count, uint16_t length, uint16_t src_gap, uint16_t dst_gap)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}

  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcStride = 0;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride = 0;
    uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  using Stride = std::conditional_t<__NPU_ARCH__ == 3510, int64_t, uint32_t>;

  DataCopyExtParams() {}
  DataCopyExtParams(uint16_t count, uint32_t length, Stride src_gap, Stride dst_gap,
                    uint32_t reserved)
      : blockCount(count),
        blockLen(length),
        srcStride(src_gap),
        dstStride(dst_gap),
        rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  Stride srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() {}
  DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class PaddingMode : uint8_t { Normal, Compact };

}  // namespace AscendC

namespace softnpu {

// The units of the length and of the two gaps are given in bytes.
template <class Params>
Pieces pieces_of(const Params& params, int64_t length_unit, int64_t from_unit, int64_t to_unit) {
  return {params.blockCount, params.blockLen * length_unit, params.srcStride * from_unit,
          params.dstStride * to_unit};
}

template <class T, AscendC::PaddingMode kMode, class Value>
Padding padding_of(const AscendC::DataCopyPadExtParams<Value>& pad) {
  return {sizeof(T),        kMode == AscendC::PaddingMode::Compact,
          pad.isPad,        pad.leftPadding,
          pad.rightPadding, to_bits(pad.paddingValue)};
}

inline void copy_blocks(const Caller& caller, const Local& to, const Global& from, Pieces pieces) {
  copy_in(caller, to, from, pieces, nullptr);
}
inline void copy_blocks(const Caller& caller, const Global& to, const Local& from, Pieces pieces) {
  copy_out(caller, to, from, pieces, nullptr);
}
inline void copy_blocks(const Caller& caller, const Local& to, const Local& from, Pieces pieces) {
  copy_within(caller, to, from, pieces);
}

template <class T>
void set_atomic(Atomic atomic) {
  settings().atomic = atomic;
  settings().atomic_type = kTypeOf<T>;
}

}  // namespace softnpu

namespace AscendC {

#define SOFT_NPU_DATA_COPY(To, From)                                                              \
  template <class T>                                                                              \
  void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params,               \
                SOFT_NPU_SITE) {                                                                  \
    softnpu::copy_blocks({"DataCopy", site}, dst.place(), src.place(),                            \
                         softnpu::pieces_of(params, 32, 32, 32));                                 \
  }                                                                                               \
  template <class T>                                                                              \
  void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count, SOFT_NPU_SITE) {            \
    const int64_t bytes = softnpu::whole_blocks({"DataCopy", site}, softnpu::bytes_of<T>(count)); \
    softnpu::copy_blocks({"DataCopy", site}, dst.place(), src.place(), {1, bytes});               \
  }
SOFT_NPU_DATA_COPY(LocalTensor, GlobalTensor)
SOFT_NPU_DATA_COPY(GlobalTensor, LocalTensor)
SOFT_NPU_DATA_COPY(LocalTensor, LocalTensor)
#undef SOFT_NPU_DATA_COPY

#define SOFT_NPU_DATA_COPY_PAD(Params, PadParams)                                               \
  template <class T, PaddingMode kMode = PaddingMode::Normal>                                   \
  void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, \
                   const PadParams& pad, SOFT_NPU_SITE) {                                       \
    const softnpu::Padding padding = softnpu::padding_of<T, kMode>(pad);                        \
    softnpu::copy_in({"DataCopyPad", site}, dst.place(), src.place(),                           \
                     softnpu::pieces_of(params, 1, 1, 32), &padding);                           \
  }                                                                                             \
  template <class T, PaddingMode kMode = PaddingMode::Normal>                                   \
  void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, \
                   SOFT_NPU_SITE) {                                                             \
    const softnpu::Padding padding{sizeof(T), kMode == PaddingMode::Compact};                   \
    softnpu::copy_out({"DataCopyPad", site}, dst.place(), src.place(),                          \
                      softnpu::pieces_of(params, 1, 32, 1), &padding);                          \
  }
SOFT_NPU_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<softnpu::Exactly<T>>)
SOFT_NPU_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef SOFT_NPU_DATA_COPY_PAD

template <class T, TPosition kPosition = TPosition::MAX>
void SetPadValue(T value) {
  softnpu::settings().has_pad_value = true;
  softnpu::settings().pad_value = softnpu::to_bits(value);
}

template <class T>
void SetAtomicAdd() {
  softnpu::set_atomic<T>(softnpu::Atomic::kAdd);
}
template <class T>
void SetAtomicMax() {
  softnpu::set_atomic<T>(softnpu::Atomic::kMax);
}
template <class T>
void SetAtomicMin() {
  softnpu::set_atomic<T>(softnpu::Atomic::kMin);
}
template <class T>
void SetAtomicType() {
  softnpu::set_atomic<T>(softnpu::settings().atomic);
}
inline void SetAtomicNone() { softnpu::settings().atomic = softnpu::Atomic::kNone; }
inline void DisableDmaAtomic() { SetAtomicNone(); }

// The rest is Ascend 950's.

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
  uint32_t loop1Size = 0, loop2Size = 0;
  uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

inline void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType direction) {
  softnpu::Settings& settings = softnpu::settings();
  (direction == DataCopyMVType::OUT_TO_UB ? settings.loop_in : settings.loop_out) = {
      loops.loop1Size,      loops.loop2Size,      loops.loop1SrcStride,
      loops.loop1DstStride, loops.loop2SrcStride, loops.loop2DstStride};
}
inline void ResetLoopModePara(DataCopyMVType direction) { SetLoopModePara({1, 1}, direction); }

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xFFFF;

  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t kRank>
struct NdDmaLoopInfo {
  uint64_t loopSrcStride[kRank] = {};
  uint32_t loopDstStride[kRank] = {}, loopSize[kRank] = {};
  uint8_t loopLpSize[kRank] = {}, loopRpSize[kRank] = {};
};

template <class T, uint8_t kRank>
struct NdDmaParams {
  NdDmaLoopInfo<kRank> loopInfo;
  T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig;
template <uint8_t kRank>
using MultiCopyLoopInfo = NdDmaLoopInfo<kRank>;
template <class T, uint8_t kRank>
using MultiCopyParams = NdDmaParams<T, kRank>;

template <class T, uint8_t kRank, const NdDmaConfig& kConfig = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              const NdDmaParams<T, kRank>& params, SOFT_NPU_SITE) {
  static_assert(kRank <= softnpu::StridedCopy::kMaxRank, "DataCopy takes at most 5 dimensions");
  const auto padding = [](uint16_t for_all, uint8_t own) {
    return for_all == NdDmaConfig::unsetPad ? own : for_all;
  };
  const NdDmaLoopInfo<kRank>& loops = params.loopInfo;
  softnpu::StridedCopy copy{
      {}, sizeof(T), kConfig.isNearestValueMode, softnpu::to_bits(params.constantValue)};
  for (int i = 0; i < kRank; ++i) {
    copy.dimensions[i] = {static_cast<int64_t>(loops.loopSrcStride[i]), loops.loopDstStride[i],
                          loops.loopSize[i], padding(kConfig.loopLpSize, loops.loopLpSize[i]),
                          padding(kConfig.loopRpSize, loops.loopRpSize[i])};
  }
  softnpu::copy_in({"DataCopy", site}, dst.place(), src.place(), copy);
}
inline void NdDmaDci() {}

}  // namespace AscendC
