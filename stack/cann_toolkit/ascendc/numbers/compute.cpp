#include "ascendc/numbers/compute.h"

#include <algorithm>
#include <cmath>

#include "ascendc/engine/core.h"
#include "ascendc/kernels/dense.h"

namespace softnpu {
namespace {

double maximum(double a, double b) { return a > b || std::isnan(a) ? a : b; }
double minimum(double a, double b) { return a < b || std::isnan(a) ? a : b; }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double gelu(double x) { return x * sigmoid(std::sqrt(8 / M_PI) * (x + 0.044715 * x * x * x)); }

// clang-format off
template <class T>
bool holds(Op op, T a, T b) {
  switch (op) {
    case Op::kLess:         return a < b;
    case Op::kGreater:      return a > b;
    case Op::kEqual:        return a == b;
    case Op::kLessEqual:    return a <= b;
    case Op::kGreaterEqual: return a >= b;
    default:                return a != b;
  }
}

// A double has over twice the digits of a float, so rounding its sums, products, quotients and
// roots again gives what one rounding would.
double of_reals(Formula formula, double a, double b, double c) {
  switch (formula.op) {
    case Op::kWhole:      return round_to_whole(a, formula.round);
    case Op::kAbs:        return std::fabs(a);
    case Op::kNeg:        return -a;
    case Op::kRelu:       return maximum(a, 0);
    case Op::kSign:       return (a > 0) - (a < 0);
    case Op::kFrac:       return a - std::trunc(a);
    case Op::kExp:        return std::exp(a);
    case Op::kLog:        return std::log(a);
    case Op::kLog2:       return std::log2(a);
    case Op::kLog10:      return std::log10(a);
    case Op::kSqrt:       return std::sqrt(a);
    case Op::kRsqrt:      return 1 / std::sqrt(a);
    case Op::kReciprocal: return 1 / a;
    case Op::kSigmoid:    return sigmoid(a);
    case Op::kSilu:       return a * sigmoid(a);
    case Op::kGelu:       return gelu(a);
    case Op::kFastGelu:   return a * sigmoid(1.702 * a);
    case Op::kTanh:       return std::tanh(a);
    case Op::kErf:        return std::erf(a);
    case Op::kErfc:       return std::erfc(a);
    case Op::kSin:        return std::sin(a);
    case Op::kCos:        return std::cos(a);
    case Op::kTan:        return std::tan(a);
    case Op::kAsin:       return std::asin(a);
    case Op::kAcos:       return std::acos(a);
    case Op::kAtan:       return std::atan(a);
    case Op::kSinh:       return std::sinh(a);
    case Op::kCosh:       return std::cosh(a);
    case Op::kAsinh:      return std::asinh(a);
    case Op::kAcosh:      return std::acosh(a);
    case Op::kAtanh:      return std::atanh(a);
    case Op::kLgamma:     { int sign; return lgamma_r(a, &sign); }
    case Op::kAdd:        return a + b;
    case Op::kSub:        return a - b;
    case Op::kMul:        return a * b;
    case Op::kDiv:        return a / b;
    case Op::kFmod:       return std::fmod(a, b);
    case Op::kMax:        return maximum(a, b);
    case Op::kMin:        return minimum(a, b);
    case Op::kLeakyRelu:  return a < 0 ? a * b : a;
    case Op::kPower:      return std::pow(a, b);
    case Op::kAddRelu:    return maximum(a + b, 0);
    case Op::kSubRelu:    return maximum(a - b, 0);
    case Op::kAbsSub:     return std::fabs(a - b);
    case Op::kExpSub:     return std::exp(a - b);
    case Op::kSwiGlu:     return a * b * sigmoid(c * b);
    case Op::kGeGlu:      return a * gelu(b);
    case Op::kReGlu:      return a * maximum(b, 0);
    case Op::kMulAdd:     return a * b + c;
    case Op::kMulAddRelu: return maximum(a * b + c, 0);
    case Op::kClamp:      return minimum(maximum(a, b), c);
    default:              return holds(formula.op, a, b);
  }
}
// clang-format on

// Modulo 2^128, which keeps every bit that a result can have.
Integer product(Integer a, Integer b) {
  __extension__ using Unsigned = unsigned __int128;
  return static_cast<Integer>(static_cast<Unsigned>(a) * static_cast<Unsigned>(b));
}

Integer power(Integer base, Integer exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  Integer result = 1;
  for (Integer left = exponent < 0 ? -exponent : exponent; left > 0; left >>= 1) {
    if (left & 1) result = product(result, base);
    base = product(base, base);
  }
  return result;
}

// A negative distance shifts the other way.
Integer shifted_left(Integer value, Integer distance) {
  const int bounded = static_cast<int>(std::clamp<Integer>(distance, -64, 64));
  return bounded < 0 ? value >> -bounded : product(value, Integer{1} << bounded);
}

// clang-format off
Integer of_integers(Op op, Integer a, Integer b, Integer c, int width) {
  switch (op) {
    case Op::kWhole:      return a;
    case Op::kAbs:        return a < 0 ? -a : a;
    case Op::kNeg:        return -a;
    case Op::kNot:        return ~a;
    case Op::kRelu:       return std::max<Integer>(a, 0);
    case Op::kSign:       return (a > 0) - (a < 0);
    case Op::kAdd:        return a + b;
    case Op::kSub:        return a - b;
    case Op::kMul:        return product(a, b);
    case Op::kMulHigh:    return product(a, b) >> width;
    case Op::kDiv:        return b == 0 ? -1 : a / b;
    case Op::kFmod:       return b == 0 ? -1 : a % b;
    case Op::kMax:        return std::max(a, b);
    case Op::kMin:        return std::min(a, b);
    case Op::kAnd:        return a & b;
    case Op::kOr:         return a | b;
    case Op::kXor:        return a ^ b;
    case Op::kShiftLeft:  return shifted_left(a, b);
    case Op::kShiftRight: return shifted_left(a, -b);
    case Op::kPower:      return power(a, b);
    case Op::kAddRelu:    return std::max<Integer>(a + b, 0);
    case Op::kSubRelu:    return std::max<Integer>(a - b, 0);
    case Op::kAbsSub:     return a < b ? b - a : a - b;
    case Op::kMulAdd:     return product(a, b) + c;
    case Op::kClamp:      return std::min(std::max(a, b), c);
    default:              return holds(op, a, b);
  }
}
// clang-format on

bool is_bitwise(Op op) {
  return op == Op::kNot || op == Op::kAnd || op == Op::kOr || op == Op::kXor;
}

// Compares to bytes, for which there is a loop of Vector, and packs those.
void compare_to_bits(Formula formula, const Elements* operands, int64_t count) {
  constexpr int64_t kChunk = 512;
  uint8_t truths[kChunk];
  Elements chunk[] = {{truths, ACL_BOOL}, operands[1], operands[2]};
  const Elements& to = operands[0];
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t size = std::min(kChunk, count - done);
    compute(formula, chunk, 3, size);
    int64_t i = 0;
    for (; to.first % 8 == 0 && i + 8 <= size; i += 8) {
      uint64_t eight;
      std::memcpy(&eight, truths + i, sizeof eight);
      // The product gathers the low bit of each byte in the top one.
      to.data[(to.first + done + i) / 8] = eight * 0x0102040810204080 >> 56;
    }
    for (; i < size; ++i) to.set(done + i, truths[i]);
    chunk[1].first += size;
    chunk[2].first += size;
  }
}

// Copies of the operands let the compiler keep their widths in registers.
void select(Elements to, Elements chosen, Elements a, Elements b, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t first = a.get(i), second = b.get(i);
    to.set(i, chosen.get(i) ? first : second);
  }
}

void copy(const Elements& to, const Elements& from, int64_t count) {
  if (to.width >= 8 && !from.is_scalar) {
    const int bytes = to.width / 8;
    std::memmove(to.data + to.first * bytes, from.data + from.first * bytes, count * bytes);
    return;
  }
  for (int64_t i = 0; i < count; ++i) to.set(i, from.get(i));
}

void compute_integers(Formula formula, const Elements* operands, int operand_count, int64_t count) {
  const Elements& to = operands[0];
  const bool saturate = formula.overflow == Overflow::kSaturate;
  for (int64_t i = 0; i < count; ++i) {
    Integer values[kMaxOperands] = {};
    for (int k = 1; k < operand_count; ++k) {
      values[k] = integer_of(operands[k].get(i), operands[k].type);
    }
    const Integer result = of_integers(formula.op, values[1], values[2], values[3], to.width);
    to.set(i, saturate ? bits_of_integer(result, to.type, Overflow::kSaturate) : uint64_t(result));
  }
}

void compute_reals(Formula formula, const Elements* operands, int operand_count, int64_t count) {
  const Elements& to = operands[0];
  const bool truth = is_comparison(formula.op);
  for (int64_t i = 0; i < count; ++i) {
    double values[kMaxOperands] = {};
    for (int k = 1; k < operand_count; ++k)
      values[k] = real_of(operands[k].get(i), operands[k].type);
    const double result = of_reals(formula, values[1], values[2], values[3]);
    to.set(i, truth ? result != 0 : bits_of_real(result, to.type, Round::kRint, formula.overflow));
  }
}

Reduced extreme(bool greatest, aclDataType type, const std::vector<Term>& terms) {
  const auto beats = [&](uint64_t challenger, uint64_t holder) {
    const Op op = greatest ? Op::kGreater : Op::kLess;
    if (is_integer(type)) return holds(op, integer_of(challenger, type), integer_of(holder, type));
    const double a = real_of(challenger, type), b = real_of(holder, type);
    return holds(op, a, b) || (std::isnan(a) && !std::isnan(b));
  };
  Reduced best{bits_of_real(greatest ? -INFINITY : INFINITY, type), 0};
  bool found = false;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (!terms[i].active || (found && !beats(terms[i].bits, best.bits))) continue;
    best = {terms[i].bits, static_cast<int64_t>(i)};
    found = true;
  }
  return best;
}

uint64_t fold_reals(Reduction reduction, aclDataType type, const std::vector<Term>& terms) {
  const bool multiply = reduction == Reduction::kProduct;
  std::vector<double> level;
  level.reserve(terms.size() + 1);
  for (const Term& term : terms) level.push_back(term.active ? real_of(term.bits, type) : multiply);
  if (level.empty()) level.push_back(multiply);
  for (size_t size = level.size(); size > 1; size = (size + 1) / 2) {
    for (size_t i = 0; i < size / 2; ++i) {
      const double a = level[2 * i], b = level[2 * i + 1];
      level[i] = real_of(bits_of_real(multiply ? a * b : a + b, type), type);
    }
    if (size % 2 == 1) level[size / 2] = level[size - 1];
  }
  return bits_of_real(reduction == Reduction::kMean ? level[0] / terms.size() : level[0], type);
}

uint64_t fold_integers(Reduction reduction, aclDataType type, const std::vector<Term>& terms) {
  const bool multiply = reduction == Reduction::kProduct;
  Integer total = multiply;
  for (const Term& term : terms) {
    if (!term.active) continue;
    const Integer value = integer_of(term.bits, type);
    total = multiply ? product(total, value) : total + value;
  }
  if (reduction == Reduction::kMean && !terms.empty()) total /= Integer(terms.size());
  return bits_of_integer(total, type, Overflow::kWrap);
}

}  // namespace

void compute(Formula formula, const Elements* operands, int operand_count, int64_t count) {
  if (compute_dense(formula, operands, operand_count, count)) return;
  const Elements &to = operands[0], &from = operands[1];
  if (formula.op == Op::kCopy) {
    copy(to, from, count);
  } else if (formula.op == Op::kSelect) {
    select(to, from, operands[2], operands[3], count);
  } else if (to.type == ACL_UINT1) {
    compare_to_bits(formula, operands, count);
  } else if (formula.op == Op::kCast) {
    for (int64_t i = 0; i < count; ++i) {
      to.set(i, cast_scalar(from.get(i), from.type, to.type, formula.round, formula.overflow));
    }
  } else if (is_integer(from.type) || is_bitwise(formula.op)) {
    compute_integers(formula, operands, operand_count, count);
  } else {
    compute_reals(formula, operands, operand_count, count);
  }
}

Formula under_control(Formula formula, aclDataType result, uint64_t control) {
  const auto is_set = [&](int bit) { return (control >> bit & 1) != 0; };
  if (formula.overflow != Overflow::kUsual && !is_set(kOverruleCastsBit)) return formula;
  bool saturate = !is_set(kFloatsOverflowBit) && result != ACL_FLOAT;
  if (is_integer(result)) {
    const bool sums = formula.op == Op::kAdd || formula.op == Op::kSub || formula.op == Op::kMul;
    saturate =
        formula.op == Op::kCast ? !is_set(kCastsWrapBit) : sums && is_set(kIntegersSaturateBit);
  }
  formula.overflow = saturate ? Overflow::kSaturate : Overflow::kWrap;
  return formula;
}

Reduced reduce(Reduction reduction, aclDataType type, const std::vector<Term>& terms) {
  if (reduction == Reduction::kMax || reduction == Reduction::kMin) {
    return extreme(reduction == Reduction::kMax, type, terms);
  }
  return {(is_integer(type) ? fold_integers : fold_reals)(reduction, type, terms), 0};
}

}  // namespace softnpu
