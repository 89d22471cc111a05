// What an element-wise call computes, whether on tensors or on registers.
#pragma once

#include "operands.h"

namespace softnpu {

// clang-format off
enum class Op : uint8_t {
  // These move bits. kSelect takes (bit, a, b).
  kCopy, kSelect,
  // Of one operand.
  kCast, kWhole, kAbs, kNeg, kNot, kRelu, kSign, kFrac, kExp, kLog, kLog2, kLog10, kSqrt, kRsqrt,
  kReciprocal, kSigmoid, kSilu, kGelu, kFastGelu, kTanh, kErf, kErfc, kSin, kCos, kTan, kAsin,
  kAcos, kAtan, kSinh, kCosh, kAsinh, kAcosh, kAtanh, kLgamma,
  // Of two.
  kAdd, kSub, kMul, kMulHigh, kDiv, kFmod, kMax, kMin, kAnd, kOr, kXor, kShiftLeft, kShiftRight,
  kLeakyRelu, kPower, kAddRelu, kSubRelu, kAbsSub, kExpSub, kSwiGlu, kGeGlu, kReGlu,
  kLess, kGreater, kEqual, kLessEqual, kGreaterEqual, kNotEqual,
  // Of three: a * b + c, the same through Relu, and min(max(a, b), c).
  kMulAdd, kMulAddRelu, kClamp,
};
// clang-format on

// In the order of AscendC::RoundMode.
enum class Round : uint8_t { kNone, kRint, kFloor, kCeil, kAway, kTrunc, kOdd, kHybrid, kUnknown };

// What becomes of a result that its type cannot hold.
enum class Overflow : uint8_t {
  kUsual,  // What the control word says.
  kSaturate,
  kWrap,  // A float becomes infinite.
};

struct Formula {
  Op op;
  Round round = Round::kRint;  // Of kCast, and of kWhole, which rounds to a whole number.
  Overflow overflow = Overflow::kUsual;
};

enum class Reduction : uint8_t { kSum, kMax, kMin, kProduct, kMean };

// One value of the type `from`, given and returned as bits.
ACL_FUNC_VISIBILITY uint64_t cast_scalar(uint64_t bits, aclDataType from, aclDataType to,
                                         Round round, Overflow overflow);

}  // namespace softnpu
