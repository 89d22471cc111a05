// A core's place in the launch, its special registers, and the machine's constants.
#pragma once

#include "tensors.h"

namespace AscendC {

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr int32_t DEFAULT_BLOCK_SIZE = 256;
inline constexpr int32_t DEFAULT_C0_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint32_t VECTOR_REG_WIDTH = 256;
inline constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 512;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr uint8_t ONE_BLK_FLOAT_NUM = 8;
inline constexpr uint8_t ONE_BLK_HALF_NUM = 16;
inline constexpr uint8_t ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr uint8_t ONE_REPEAT_HALF_SIZE = 128;
inline constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
inline constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
inline constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
inline constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
inline constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr uint8_t NCHW_CONV_ADDR_LIST_SIZE = 16;
inline constexpr uint64_t FULL_MASK = ~uint64_t{0};

// These must be constants, so they repeat the runtime's table of chips. A test compares the two.
inline constexpr uint32_t TOTAL_UB_SIZE = (__NPU_ARCH__ == 2201   ? 192
                                           : __NPU_ARCH__ >= 3002 ? 248
                                                                  : 256) *
                                          1024;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE =
    TOTAL_UB_SIZE - (__NPU_ARCH__ == 3510 ? 0 : 8 * 1024);
inline constexpr uint32_t RESERVED_WORKSPACE = (__NPU_ARCH__ <= 2002 ? 2 : 16) << 20;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }

inline int64_t GetBlockIdx() { return softnpu::block_index(); }
inline int64_t GetBlockNum() { return softnpu::block_count(); }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetTaskRatio() { return 1; }

inline void InitSocState() {}
inline void SetSysWorkspace(GM_ADDR workspace) { softnpu::settings().system_workspace = workspace; }
inline void SetSysWorkspaceForce(GM_ADDR workspace) { SetSysWorkspace(workspace); }
inline GM_ADDR GetSysWorkSpacePtr() { return softnpu::settings().system_workspace; }
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  return workspace == nullptr ? nullptr : workspace + RESERVED_WORKSPACE;
}

template <int8_t kLow, int8_t kHigh>
int64_t GetCtrlSpr() {
  return softnpu::settings().control >> kLow & FULL_MASK >> (63 - (kHigh - kLow));
}
template <int8_t kLow, int8_t kHigh>
void SetCtrlSpr(int64_t value) {
  constexpr uint64_t kField = FULL_MASK >> (63 - (kHigh - kLow)) << kLow;
  uint64_t& control = softnpu::settings().control;
  control = (control & ~kField) | (static_cast<uint64_t>(value) << kLow & kField);
}
template <int8_t kLow, int8_t kHigh>
void ResetCtrlSpr() {
  SetCtrlSpr<kLow, kHigh>(softnpu::Settings().control >> kLow);
}

enum class SaturationMode : uint8_t { FLOAT, CAST };
template <SaturationMode kMode>
void SetSaturationFlag(bool saturates) {
  constexpr int kBit =
      kMode == SaturationMode::FLOAT ? softnpu::kFloatsOverflowBit : softnpu::kCastsWrapBit;
  SetCtrlSpr<kBit, kBit>(!saturates);
}

// The scalar unit's cache is not modelled: its stores reach GM at once.
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <class T, CacheLine kLines, DcciDst kWhere = DcciDst::CACHELINE_ALL, class Tensor>
void DataCacheCleanAndInvalid(const Tensor&) {}
template <class T, class Offset>
void DataCachePreload(const GlobalTensor<T>&, Offset) {}
inline void ICachePreLoad(int64_t) {}

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;
