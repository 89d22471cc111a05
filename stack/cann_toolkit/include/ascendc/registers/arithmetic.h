// Computing on registers. R is a register's type, and S a scalar's.
#pragma once

#include "types.h"

namespace AscendC::Reg {

#define SOFT_NPU_MODE auto kMode = MaskMergeMode::ZEROING

#define SOFT_NPU_UNARY(Name, op)                                                           \
  template <class T = DefaultType, SOFT_NPU_MODE, class R, class = softnpu::IfRegister<R>> \
  void Name(R& dst, const R& src, const MaskReg& mask) {                                   \
    using namespace softnpu;                                                               \
    apply_registers({Op::op}, {view(dst), view(src)}, mask, merges(kMode));                \
  }
SOFT_NPU_UNARY(Abs, kAbs)
SOFT_NPU_UNARY(Exp, kExp)
SOFT_NPU_UNARY(Ln, kLog)
SOFT_NPU_UNARY(Log, kLog)
SOFT_NPU_UNARY(Log10, kLog10)
SOFT_NPU_UNARY(Log2, kLog2)
SOFT_NPU_UNARY(Neg, kNeg)
SOFT_NPU_UNARY(Not, kNot)
SOFT_NPU_UNARY(Relu, kRelu)
SOFT_NPU_UNARY(Sqrt, kSqrt)
#undef SOFT_NPU_UNARY

// The last arguments are the formula's sources, among d (the destination), a and b.
#define SOFT_NPU_BINARY(Name, op, ...)                                                     \
  template <class T = DefaultType, SOFT_NPU_MODE, class R, class = softnpu::IfRegister<R>> \
  void Name(R& dst, const R& src0, const R& src1, const MaskReg& mask) {                   \
    using namespace softnpu;                                                               \
    const Register d = view(dst), a = view(src0), b = view(src1);                          \
    apply_registers({Op::op}, {d, __VA_ARGS__}, mask, merges(kMode));                      \
  }
SOFT_NPU_BINARY(Add, kAdd, a, b)
SOFT_NPU_BINARY(Sub, kSub, a, b)
SOFT_NPU_BINARY(Mul, kMul, a, b)
SOFT_NPU_BINARY(Div, kDiv, a, b)
SOFT_NPU_BINARY(Max, kMax, a, b)
SOFT_NPU_BINARY(Min, kMin, a, b)
SOFT_NPU_BINARY(And, kAnd, a, b)
SOFT_NPU_BINARY(Or, kOr, a, b)
SOFT_NPU_BINARY(Xor, kXor, a, b)
SOFT_NPU_BINARY(Prelu, kLeakyRelu, a, b)
SOFT_NPU_BINARY(AbsSub, kAbsSub, a, b)
SOFT_NPU_BINARY(FusedAbsSub, kAbsSub, a, b)
SOFT_NPU_BINARY(MulAddDst, kMulAdd, a, b, d)
SOFT_NPU_BINARY(Mula, kMulAdd, a, b, d)
SOFT_NPU_BINARY(MulDstAdd, kMulAdd, d, a, b)
SOFT_NPU_BINARY(FusedMulDstAdd, kMulAdd, d, a, b)
#undef SOFT_NPU_BINARY

#define SOFT_NPU_WITH_SCALAR(Name, op, ...)                                \
  template <class T = DefaultType, class S, SOFT_NPU_MODE, class R>        \
  void Name(R& dst, const R& src, S value, const MaskReg& mask) {          \
    using namespace softnpu;                                               \
    const Register d = view(dst), a = view(src), s = scalar_for<R>(value); \
    apply_registers({Op::op}, {d, __VA_ARGS__}, mask, merges(kMode));      \
  }
SOFT_NPU_WITH_SCALAR(Adds, kAdd, a, s)
SOFT_NPU_WITH_SCALAR(Muls, kMul, a, s)
SOFT_NPU_WITH_SCALAR(Maxs, kMax, a, s)
SOFT_NPU_WITH_SCALAR(Mins, kMin, a, s)
SOFT_NPU_WITH_SCALAR(LeakyRelu, kLeakyRelu, a, s)
SOFT_NPU_WITH_SCALAR(ShiftLefts, kShiftLeft, a, s)
SOFT_NPU_WITH_SCALAR(ShiftRights, kShiftRight, a, s)
SOFT_NPU_WITH_SCALAR(Axpy, kMulAdd, a, s, d)
#undef SOFT_NPU_WITH_SCALAR

#define SOFT_NPU_SHIFT(Name)                                                                \
  template <class T = DefaultType, class U = DefaultType, SOFT_NPU_MODE, class R, class By> \
  void Name(R& dst, const R& src, const By& by, const MaskReg& mask) {                      \
    using namespace softnpu;                                                                \
    apply_registers({Op::k##Name}, {view(dst), view(src), view(by)}, mask, merges(kMode));  \
  }
SOFT_NPU_SHIFT(ShiftLeft)
SOFT_NPU_SHIFT(ShiftRight)
#undef SOFT_NPU_SHIFT

// Both halves of a product of integers.
template <class T = DefaultType, class R>
void Mull(R& low, R& high, R src0, R src1, const MaskReg& mask) {
  using namespace softnpu;
  apply_registers({Op::kMul}, {view(low), view(src0), view(src1)}, mask, false);
  apply_registers({Op::kMulHigh}, {view(high), view(src0), view(src1)}, mask, false);
}

template <class T = DefaultType, RoundMode kRound = RoundMode::CAST_NONE, SOFT_NPU_MODE, class R>
void Truncate(R& dst, const R& src, const MaskReg& mask) {
  using namespace softnpu;
  apply_registers({Op::kWhole, round_of(kRound)}, {view(dst), view(src)}, mask, merges(kMode));
}

inline constexpr CastTrait kDefaultCastTrait;

template <class To = DefaultType, class From = DefaultType,
          const CastTrait& kTrait = kDefaultCastTrait, class R, class Source>
void Cast(R& dst, const Source& src, const MaskReg& mask) {
  using namespace softnpu;
  constexpr auto kRound =
      kTrait.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : kTrait.roundMode;
  constexpr Overflow kOverflow =
      kTrait.satMode == SatMode::SAT ? Overflow::kSaturate : Overflow::kWrap;
  constexpr int kLayout = kTrait.layoutMode == RegLayout::UNKNOWN ? 0 : int(kTrait.layoutMode);
  cast_register({Op::kCast, round_of(kRound), kOverflow}, view(dst), view(src), kLayout, mask,
                merges(kTrait.mrgMode));
}

// exp(a - b), in float.
#define SOFT_NPU_EXP_SUB(Name)                                                                 \
  template <class T = DefaultType, class U = DefaultType, RegLayout kLayout = RegLayout::ZERO, \
            SOFT_NPU_MODE, class R, class Source>                                              \
  void Name(R& dst, const Source& src0, const Source& src1, const MaskReg& mask) {             \
    using namespace softnpu;                                                                   \
    R a, b;                                                                                    \
    const Formula widen{Op::kCast, softnpu::Round::kNone};                                     \
    cast_register(widen, view(a), view(src0), static_cast<int>(kLayout), kAllLanes, false);    \
    cast_register(widen, view(b), view(src1), static_cast<int>(kLayout), kAllLanes, false);    \
    apply_registers({Op::kExpSub}, {view(dst), view(a), view(b)}, mask, merges(kMode));        \
  }
SOFT_NPU_EXP_SUB(ExpSub)
SOFT_NPU_EXP_SUB(FusedExpSub)
#undef SOFT_NPU_EXP_SUB

template <class T = DefaultType, CMPMODE kHow = CMPMODE::EQ, class R>
void Compare(MaskReg& dst, const R& src0, const R& src1, const MaskReg& mask) {
  using namespace softnpu;
  dst = {compare_registers(comparison(kHow).op, view(src0), view(src1), mask)};
}

#define SOFT_NPU_COMPARE_SCALAR(Name)                                                      \
  template <class T = DefaultType, CMPMODE kHow = CMPMODE::EQ, class R, class S>           \
  void Name(MaskReg& dst, const R& src, S value, const MaskReg& mask) {                    \
    using namespace softnpu;                                                               \
    dst = {compare_registers(comparison(kHow).op, view(src), scalar_for<R>(value), mask)}; \
  }
SOFT_NPU_COMPARE_SCALAR(Compares)
SOFT_NPU_COMPARE_SCALAR(CompareScalar)
#undef SOFT_NPU_COMPARE_SCALAR

template <class T = DefaultType, class R, class = softnpu::IfRegister<R>>
void Select(R& dst, const R& src0, const R& src1, const MaskReg& mask) {
  using namespace softnpu;
  select_registers(view(dst), view(src0), view(src1), mask);
}

template <ReduceType kType = ReduceType::SUM, class T = DefaultType, class U = DefaultType,
          SOFT_NPU_MODE, class R, class Source>
void Reduce(R& dst, const Source& src, const MaskReg& mask) {
  using namespace softnpu;
  reduce_register(static_cast<Reduction>(kType), view(dst), view(src), 0, mask);
}
template <ReduceType kType = ReduceType::SUM, class T = DefaultType, SOFT_NPU_MODE, class R>
void ReduceDataBlock(R& dst, const R& src, const MaskReg& mask) {
  using namespace softnpu;
  reduce_register(static_cast<Reduction>(kType), view(dst), view(src),
                  kBlockBytes / sizeof(typename R::ActualT), mask);
}
template <PairReduce kType = PairReduce::SUM, class T = DefaultType, SOFT_NPU_MODE, class R>
void PairReduceElem(R& dst, const R& src, const MaskReg& mask) {
  using namespace softnpu;
  reduce_register(Reduction::kSum, view(dst), view(src), 2, mask);
}

// The older names.
template <class T = DefaultType, class U = DefaultType, SOFT_NPU_MODE, class R, class Source>
void ReduceSum(R& dst, const Source& src, const MaskReg& mask) {
  Reduce<ReduceType::SUM>(dst, src, mask);
}
#define SOFT_NPU_OLD_NAME(Old, Name, TYPE)                 \
  template <class T = DefaultType, SOFT_NPU_MODE, class R> \
  void Old(R& dst, const R& src, const MaskReg& mask) {    \
    Name<ReduceType::TYPE>(dst, src, mask);                \
  }
SOFT_NPU_OLD_NAME(ReduceMax, Reduce, MAX)
SOFT_NPU_OLD_NAME(ReduceMin, Reduce, MIN)
SOFT_NPU_OLD_NAME(ReduceSumWithDataBlock, ReduceDataBlock, SUM)
SOFT_NPU_OLD_NAME(ReduceMaxWithDataBlock, ReduceDataBlock, MAX)
SOFT_NPU_OLD_NAME(ReduceMinWithDataBlock, ReduceDataBlock, MIN)
#undef SOFT_NPU_OLD_NAME
#undef SOFT_NPU_MODE

template <class T = DefaultType, class U = DefaultType, HistogramsBinType kBins,
          HistogramsType kType, class R, class Source>
void Histograms(R& dst, const Source& src, const MaskReg& mask) {
  using namespace softnpu;
  add_to_histogram(view(dst), view(src), 128 * static_cast<int>(kBins),
                   kType == HistogramsType::ACCUMULATE, mask);
}

}  // namespace AscendC::Reg
