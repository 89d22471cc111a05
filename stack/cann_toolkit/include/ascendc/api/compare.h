// Comparisons, which give a bit for each lane, and Select, which reads such bits.
#pragma once

#include "lanes.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace softnpu {

constexpr Formula comparison(AscendC::CMPMODE mode) {
  return {static_cast<Op>(static_cast<int>(Op::kLess) + static_cast<int>(mode))};
}

template <class U>
Operand selector(const AscendC::LocalTensor<U>& tensor, AscendC::SELMODE mode) {
  return bits(tensor, mode != AscendC::SELMODE::VSEL_CMPMASK_SPR);
}

}  // namespace softnpu

namespace AscendC {

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Compare", site}, comparison(mode), {bits(dst), operand(src0), operand(src1)},
        first(count));
}

template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, softnpu::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides,
             SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Compare", site}, comparison(mode),
        {bits(dst), operand(src0, strides.src0BlkStride, strides.src0RepStride),
         operand(src1, strides.src1BlkStride, strides.src1RepStride)},
        mask.times<isSetMask>(repeats));
}

#define SOFT_NPU_COMPARE_SCALAR(Name)                                                            \
  template <class T, class U, bool isSetMask = true>                                             \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, softnpu::Exactly<T> value,     \
            CMPMODE mode, uint32_t count, SOFT_NPU_SITE) {                                       \
    using namespace softnpu;                                                                     \
    apply({#Name, site}, comparison(mode), {bits(dst), operand(src), scalar(value)},             \
          first(count));                                                                         \
  }                                                                                              \
  template <class T, class U, bool isSetMask = true>                                             \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, softnpu::Exactly<T> value,     \
            CMPMODE mode, softnpu::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, \
            SOFT_NPU_SITE) {                                                                     \
    using namespace softnpu;                                                                     \
    apply({#Name, site}, comparison(mode),                                                       \
          {bits(dst), operand(src, strides.srcBlkStride, strides.srcRepStride), scalar(value)},  \
          mask.times<isSetMask>(repeats));                                                       \
  }
SOFT_NPU_COMPARE_SCALAR(CompareScalar)
SOFT_NPU_COMPARE_SCALAR(Compares)
#undef SOFT_NPU_COMPARE_SCALAR

// Either source may be a scalar.
template <class T, class U, class First, class Second>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& chosen, const First& src0,
            const Second& src1, SELMODE mode, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply(
      {"Select", site}, {Op::kSelect},
      {operand(dst), selector(chosen, mode), tensor_or_scalar<T>(src0), tensor_or_scalar<T>(src1)},
      first(count));
}

template <class T, class U, bool isSetMask = true, class Second>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& chosen, const LocalTensor<T>& src0,
            const Second& src1, SELMODE mode, softnpu::Mask mask, uint8_t repeats,
            const BinaryRepeatParams& strides, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Select", site}, {Op::kSelect},
        {operand(dst, strides.dstBlkStride, strides.dstRepStride), selector(chosen, mode),
         operand(src0, strides.src0BlkStride, strides.src0RepStride),
         tensor_or_scalar<T>(src1, strides.src1BlkStride, strides.src1RepStride)},
        mask.times<isSetMask>(repeats));
}

}  // namespace AscendC
