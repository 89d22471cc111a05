// How much scratch memory the kernel library's calls need.
//
// The calls need none on the software NPU, and a card's needs are not published. So each answer is
// a stand-in: room for the data in float32 at most, and for one repeat at least. A tiling may
// therefore choose other tile sizes here than on a card.
#pragma once

#include "graph.h"

namespace softnpu::host {

SOFT_NPU_HOST_API void scratch_sizes(const ge::Shape& shape, uint32_t& most, uint32_t& least);

}  // namespace softnpu::host

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA };
enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

// The arguments between the shape and the results do not change the answer.
#define SOFT_NPU_SIZES(Call, ...)                                                           \
  inline void Get##Call##MaxMinTmpSize(const ge::Shape& shape, __VA_ARGS__, uint32_t& most, \
                                       uint32_t& least) {                                   \
    softnpu::host::scratch_sizes(shape, most, least);                                       \
  }

// The factors say how many more buffers of the data's size are live at once, and how many bytes.
#define SOFT_NPU_ELEMENTWISE_SIZES(Call)                                                     \
  SOFT_NPU_SIZES(Call, uint32_t, bool)                                                       \
  inline void Get##Call##TmpBufferFactorSize(uint32_t, uint32_t& buffers, uint32_t& bytes) { \
    buffers = 1;                                                                             \
    bytes = 0;                                                                               \
  }

SOFT_NPU_ELEMENTWISE_SIZES(Acos)
SOFT_NPU_ELEMENTWISE_SIZES(Asin)
SOFT_NPU_ELEMENTWISE_SIZES(Atan)
SOFT_NPU_ELEMENTWISE_SIZES(Ceil)
SOFT_NPU_ELEMENTWISE_SIZES(Cos)
SOFT_NPU_ELEMENTWISE_SIZES(Cosh)
SOFT_NPU_ELEMENTWISE_SIZES(Erf)
SOFT_NPU_ELEMENTWISE_SIZES(Erfc)
SOFT_NPU_ELEMENTWISE_SIZES(Exp)
SOFT_NPU_ELEMENTWISE_SIZES(Floor)
SOFT_NPU_ELEMENTWISE_SIZES(Gelu)
SOFT_NPU_ELEMENTWISE_SIZES(Log)
SOFT_NPU_ELEMENTWISE_SIZES(Log2)
SOFT_NPU_ELEMENTWISE_SIZES(Log10)
SOFT_NPU_ELEMENTWISE_SIZES(Round)
SOFT_NPU_ELEMENTWISE_SIZES(Sigmoid)
SOFT_NPU_ELEMENTWISE_SIZES(Sign)
SOFT_NPU_ELEMENTWISE_SIZES(Sin)
SOFT_NPU_ELEMENTWISE_SIZES(Sinh)
SOFT_NPU_ELEMENTWISE_SIZES(Tan)
SOFT_NPU_ELEMENTWISE_SIZES(Tanh)
SOFT_NPU_ELEMENTWISE_SIZES(Trunc)
SOFT_NPU_SIZES(ReduceSum, ge::DataType, ReducePattern, bool, bool)
SOFT_NPU_SIZES(ReduceMax, ge::DataType, ReducePattern, bool, bool)
SOFT_NPU_SIZES(ReduceMin, ge::DataType, ReducePattern, bool, bool)
SOFT_NPU_SIZES(ReduceMean, ge::DataType, ReducePattern, bool, bool)
SOFT_NPU_SIZES(Sort, ge::DataType, ge::DataType, bool, const SortConfig&)
SOFT_NPU_SIZES(WelfordUpdate, uint32_t, uint32_t, bool, bool)
SOFT_NPU_SIZES(WelfordFinalize, uint32_t, bool)
SOFT_NPU_SIZES(Normalize, uint32_t, uint32_t, bool, bool, bool)
SOFT_NPU_SIZES(LayerNorm, uint32_t, bool, bool, bool)

inline void GetPowerTmpBufferFactorSize(bool, bool, bool, uint32_t, uint32_t& buffers,
                                        uint32_t& bytes) {
  GetExpTmpBufferFactorSize(0, buffers, bytes);
}

#undef SOFT_NPU_ELEMENTWISE_SIZES
#undef SOFT_NPU_SIZES

}  // namespace AscendC
