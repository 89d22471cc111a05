// The ways in which a load or a store lays memory over a register's lanes.
#pragma once

#include "types.h"

namespace softnpu {

// Each enumerator below holds its own description. A size of 0 is that of the element type.
constexpr int distribution(Distribution::Kind kind, int element_bytes, int lane_bytes = 0) {
  return kind << 16 | element_bytes << 8 | lane_bytes;
}

template <class T, class Enumeration>
constexpr Distribution distribution_of(Enumeration enumerator) {
  const int code = static_cast<int>(enumerator), element_bytes = code >> 8 & 0xFF;
  // Elements of 64 bits have no forms of their own, and use those for 32.
  const auto kind = static_cast<Distribution::Kind>(code >> 16);
  const bool whole = element_bytes == 0 ||
                     (sizeof(T) == 8 && kind != Distribution::kWidened && element_bytes == 4);
  return {kind, whole ? static_cast<int>(sizeof(T)) : element_bytes, code & 0xFF};
}

}  // namespace softnpu

namespace AscendC::Reg {

#define SOFT_NPU_DIST(kind, ...) softnpu::distribution(softnpu::Distribution::kind, __VA_ARGS__)

enum class LoadDist {
  DIST_NORM = SOFT_NPU_DIST(kDense, 0),
  DIST_BRC_B8 = SOFT_NPU_DIST(kOne, 1),
  DIST_BRC_B16 = SOFT_NPU_DIST(kOne, 2),
  DIST_BRC_B32 = SOFT_NPU_DIST(kOne, 4),
  DIST_BLK = SOFT_NPU_DIST(kOne, 32),
  DIST_US_B8 = SOFT_NPU_DIST(kTwice, 1),
  DIST_US_B16 = SOFT_NPU_DIST(kTwice, 2),
  DIST_DS_B8 = SOFT_NPU_DIST(kEveryOther, 1),
  DIST_DS_B16 = SOFT_NPU_DIST(kEveryOther, 2),
  DIST_DINTLV_B8 = SOFT_NPU_DIST(kAlternate, 1),
  DIST_DINTLV_B16 = SOFT_NPU_DIST(kAlternate, 2),
  DIST_DINTLV_B32 = SOFT_NPU_DIST(kAlternate, 4),
  DIST_BDINTLV = SOFT_NPU_DIST(kAlternate, 32),
  DIST_UNPACK_B8 = SOFT_NPU_DIST(kWidened, 1, 2),
  DIST_UNPACK_B16 = SOFT_NPU_DIST(kWidened, 2, 4),
  DIST_UNPACK_B32 = SOFT_NPU_DIST(kWidened, 4, 8),
  DIST_UNPACK4_B8 = SOFT_NPU_DIST(kWidened, 1, 4),
  DIST_E2B_B16 = SOFT_NPU_DIST(kToBlocks, 2),
  DIST_E2B_B32 = SOFT_NPU_DIST(kToBlocks, 4),
};

enum class StoreDist {
  DIST_NORM = SOFT_NPU_DIST(kDense, 0),
  DIST_NORM_B8 = SOFT_NPU_DIST(kDense, 1),
  DIST_NORM_B16 = SOFT_NPU_DIST(kDense, 2),
  DIST_NORM_B32 = SOFT_NPU_DIST(kDense, 4),
  DIST_FIRST_ELEMENT_B8 = SOFT_NPU_DIST(kOne, 1),
  DIST_FIRST_ELEMENT_B16 = SOFT_NPU_DIST(kOne, 2),
  DIST_FIRST_ELEMENT_B32 = SOFT_NPU_DIST(kOne, 4),
  DIST_PACK_B16 = SOFT_NPU_DIST(kWidened, 1, 2),
  DIST_PACK_B32 = SOFT_NPU_DIST(kWidened, 2, 4),
  DIST_PACK_B64 = SOFT_NPU_DIST(kWidened, 4, 8),
  DIST_PACK4_B32 = SOFT_NPU_DIST(kWidened, 1, 4),
  DIST_INTLV_B8 = SOFT_NPU_DIST(kAlternate, 1),
  DIST_INTLV_B16 = SOFT_NPU_DIST(kAlternate, 2),
  DIST_INTLV_B32 = SOFT_NPU_DIST(kAlternate, 4),
};

#undef SOFT_NPU_DIST

// Of a mask: each bit twice, every other bit, and every other bit on the way out.
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };

}  // namespace AscendC::Reg
