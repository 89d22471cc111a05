// Element-wise calls. Each has a form with a count, and one with a mask, repeats and strides.
#pragma once

#include "lanes.h"
#include "precision.h"

namespace AscendC {

// The default of a last template argument that picks a precision.
#define SOFT_NPU_PRECISION const auto& kPrecision = DEFAULT_DIV_CONFIG

#define SOFT_NPU_UNARY(Name, op)                                                                  \
  SOFT_NPU_ADDRESSABLE(Name)                                                                      \
  template <class T, SOFT_NPU_PRECISION>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, SOFT_NPU_SITE) { \
    using namespace softnpu;                                                                      \
    apply({#Name, site}, {Op::op}, {operand(dst), operand(src)}, first(count));                   \
  }                                                                                               \
  template <class T, bool isSetMask = true, SOFT_NPU_PRECISION>                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, softnpu::Mask mask,             \
            uint8_t repeats, const UnaryRepeatParams& strides, SOFT_NPU_SITE) {                   \
    using namespace softnpu;                                                                      \
    apply({#Name, site}, {Op::op},                                                                \
          {operand(dst, strides.dstBlkStride, strides.dstRepStride),                              \
           operand(src, strides.srcBlkStride, strides.srcRepStride)},                             \
          mask.times<isSetMask>(repeats));                                                        \
  }

SOFT_NPU_UNARY(Abs, kAbs)
SOFT_NPU_UNARY(Exp, kExp)
SOFT_NPU_UNARY(Ln, kLog)
SOFT_NPU_UNARY(Neg, kNeg)
SOFT_NPU_UNARY(Not, kNot)
SOFT_NPU_UNARY(Reciprocal, kReciprocal)
SOFT_NPU_UNARY(Relu, kRelu)
SOFT_NPU_UNARY(Rsqrt, kRsqrt)
SOFT_NPU_UNARY(Sqrt, kSqrt)
#undef SOFT_NPU_UNARY

// The last arguments are the formula's sources, among d (the destination), a and b.
#define SOFT_NPU_TWO_TENSORS(Name, op, Source, TEMPLATE, ...)                         \
  SOFT_NPU_ADDRESSABLE(Name)                                                          \
  template <TEMPLATE, SOFT_NPU_PRECISION>                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0,               \
            const LocalTensor<Source>& src1, int32_t count, SOFT_NPU_SITE) {          \
    using namespace softnpu;                                                          \
    const Operand d = operand(dst), a = operand(src0), b = operand(src1);             \
    apply({#Name, site}, {Op::op}, {d, __VA_ARGS__}, first(count));                   \
  }                                                                                   \
  template <TEMPLATE, bool isSetMask = true, SOFT_NPU_PRECISION>                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0,               \
            const LocalTensor<Source>& src1, softnpu::Mask mask, uint8_t repeats,     \
            const BinaryRepeatParams& strides, SOFT_NPU_SITE) {                       \
    using namespace softnpu;                                                          \
    const Operand d = operand(dst, strides.dstBlkStride, strides.dstRepStride);       \
    const Operand a = operand(src0, strides.src0BlkStride, strides.src0RepStride);    \
    const Operand b = operand(src1, strides.src1BlkStride, strides.src1RepStride);    \
    apply({#Name, site}, {Op::op}, {d, __VA_ARGS__}, mask.times<isSetMask>(repeats)); \
  }
#define SOFT_NPU_ONE_TYPE class T
#define SOFT_NPU_TWO_TYPES class T, class U

SOFT_NPU_TWO_TENSORS(Add, kAdd, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Sub, kSub, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Mul, kMul, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Div, kDiv, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Max, kMax, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Min, kMin, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(And, kAnd, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Or, kOr, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(AddRelu, kAddRelu, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(SubRelu, kSubRelu, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(AbsSub, kAbsSub, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(Prelu, kLeakyRelu, T, SOFT_NPU_ONE_TYPE, a, b)
SOFT_NPU_TWO_TENSORS(FusedMulAdd, kMulAdd, T, SOFT_NPU_ONE_TYPE, d, a, b)
SOFT_NPU_TWO_TENSORS(FusedMulAddRelu, kMulAddRelu, T, SOFT_NPU_ONE_TYPE, d, a, b)
SOFT_NPU_TWO_TENSORS(MulAddRelu, kMulAddRelu, T, SOFT_NPU_ONE_TYPE, d, a, b)
SOFT_NPU_TWO_TENSORS(MulAddDst, kMulAdd, U, SOFT_NPU_TWO_TYPES, a, b, d)
SOFT_NPU_TWO_TENSORS(ExpSub, kExpSub, U, SOFT_NPU_TWO_TYPES, a, b)
SOFT_NPU_TWO_TENSORS(MulCast, kMul, U, SOFT_NPU_TWO_TYPES, a, b)
SOFT_NPU_TWO_TENSORS(AddReluCast, kAddRelu, U, SOFT_NPU_TWO_TYPES, a, b)
SOFT_NPU_TWO_TENSORS(SubReluCast, kSubRelu, U, SOFT_NPU_TWO_TYPES, a, b)
#undef SOFT_NPU_TWO_TENSORS

// The same, with a scalar s.
#define SOFT_NPU_WITH_SCALAR(Name, op, Source, TEMPLATE, ...)                          \
  SOFT_NPU_ADDRESSABLE(Name)                                                           \
  template <TEMPLATE, bool isSetMask = true>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src,                 \
            softnpu::Exactly<Source> value, int32_t count, SOFT_NPU_SITE) {            \
    using namespace softnpu;                                                           \
    const Operand d = operand(dst), a = operand(src), s = scalar(value);               \
    apply({#Name, site}, {Op::op}, {d, __VA_ARGS__}, first_or_kept<isSetMask>(count)); \
  }                                                                                    \
  template <TEMPLATE, bool isSetMask = true>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src,                 \
            softnpu::Exactly<Source> value, softnpu::Mask mask, uint8_t repeats,       \
            const UnaryRepeatParams& strides, SOFT_NPU_SITE) {                         \
    using namespace softnpu;                                                           \
    const Operand d = operand(dst, strides.dstBlkStride, strides.dstRepStride);        \
    const Operand a = operand(src, strides.srcBlkStride, strides.srcRepStride);        \
    const Operand s = scalar(value);                                                   \
    apply({#Name, site}, {Op::op}, {d, __VA_ARGS__}, mask.times<isSetMask>(repeats));  \
  }

SOFT_NPU_WITH_SCALAR(Adds, kAdd, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Subs, kSub, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Muls, kMul, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Divs, kDiv, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Maxs, kMax, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Mins, kMin, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Ands, kAnd, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Ors, kOr, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(LeakyRelu, kLeakyRelu, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(ShiftLeft, kShiftLeft, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(ShiftRight, kShiftRight, T, SOFT_NPU_ONE_TYPE, a, s)
SOFT_NPU_WITH_SCALAR(Axpy, kMulAdd, U, SOFT_NPU_TWO_TYPES, a, s, d)
#undef SOFT_NPU_WITH_SCALAR
#undef SOFT_NPU_ONE_TYPE
#undef SOFT_NPU_TWO_TYPES
#undef SOFT_NPU_PRECISION

// On Ascend 950 the scalar may come first, and a shift may be by a tensor.
#define SOFT_NPU_SCALAR_FIRST(Name, op)                                                        \
  template <class T>                                                                           \
  void Name(const LocalTensor<T>& dst, softnpu::Exactly<T> value, const LocalTensor<T>& src,   \
            int32_t count, SOFT_NPU_SITE) {                                                    \
    using namespace softnpu;                                                                   \
    apply({#Name, site}, {Op::op}, {operand(dst), scalar(value), operand(src)}, first(count)); \
  }
SOFT_NPU_SCALAR_FIRST(Adds, kAdd)
SOFT_NPU_SCALAR_FIRST(Subs, kSub)
SOFT_NPU_SCALAR_FIRST(Muls, kMul)
SOFT_NPU_SCALAR_FIRST(Divs, kDiv)
#undef SOFT_NPU_SCALAR_FIRST

#define SOFT_NPU_SHIFT(Name)                                                                      \
  template <class T, class U>                                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& by,       \
            int32_t count, SOFT_NPU_SITE) {                                                       \
    using namespace softnpu;                                                                      \
    apply({#Name, site}, {Op::k##Name}, {operand(dst), operand(src), operand(by)}, first(count)); \
  }
SOFT_NPU_SHIFT(ShiftLeft)
SOFT_NPU_SHIFT(ShiftRight)
#undef SOFT_NPU_SHIFT

}  // namespace AscendC
