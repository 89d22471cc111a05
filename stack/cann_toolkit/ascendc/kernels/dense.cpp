#include "ascendc/kernels/dense.h"

#include "simd/elementary.h"
#include "simd/hifloat8.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using softnpu::Elements;
using softnpu::Op;
using softnpu::Overflow;
using softnpu::Round;

template <class T>
CANN_INLINE T* start_of(const Elements& elements) {
  return reinterpret_cast<T*>(elements.data) + elements.first;
}

// A scalar is a vector that does not advance, so that one loop serves both kinds of operand.
template <class T>
class Source {
 public:
  CANN_INLINE explicit Source(const Elements& elements)
      : start_(elements.is_scalar ? copies_ : start_of<T>(elements)), step_(!elements.is_scalar) {
    if (!elements.is_scalar) return;
    for (T& copy : copies_) std::memcpy(&copy, elements.data, sizeof copy);
  }

  template <class Lanes>
  CANN_INLINE VecF at(int64_t j, Lanes lanes) const {
    return load(start_ + j * step_, lanes);
  }

 private:
  T copies_[kLanes];
  const T* start_;
  int64_t step_;
};

template <class To, class From = To, class F>
bool map_one(const DenseFormula& call, F f) {
  To* to = start_of<To>(call.operands[0]);
  const Source<From> a(call.operands[1]);
  for_each_vector(call.count,
                  [&](int64_t j, auto lanes) { store(to + j, f(a.at(j, lanes)), lanes); });
  return true;
}

template <class T, class F>
bool map_two(const DenseFormula& call, F f) {
  T* to = start_of<T>(call.operands[0]);
  const Source<T> a(call.operands[1]), b(call.operands[2]);
  for_each_vector(call.count, [&](int64_t j, auto lanes) {
    store(to + j, f(a.at(j, lanes), b.at(j, lanes)), lanes);
  });
  return true;
}

template <class T>
bool multiply_and_add(const DenseFormula& call) {
  T* to = start_of<T>(call.operands[0]);
  const Source<T> a(call.operands[1]), b(call.operands[2]), c(call.operands[3]);
  for_each_vector(call.count, [&](int64_t j, auto lanes) {
    store(to + j, fma(a.at(j, lanes), b.at(j, lanes), c.at(j, lanes)), lanes);
  });
  return true;
}

// One loop serves all six comparisons: each is a choice among less, equal and greater.
template <class T>
bool compare(const DenseFormula& call) {
  const Op op = call.formula.op;
  const uint32_t less = op == Op::kLess || op == Op::kLessEqual || op == Op::kNotEqual;
  const uint32_t equal = op == Op::kEqual || op == Op::kLessEqual || op == Op::kGreaterEqual;
  const uint32_t greater = op == Op::kGreater || op == Op::kGreaterEqual || op == Op::kNotEqual;
  const uint32_t unordered = op == Op::kNotEqual;
  uint8_t* to = start_of<uint8_t>(call.operands[0]);
  const Source<T> a(call.operands[1]), b(call.operands[2]);
  for_each_vector(call.count, [&](int64_t j, auto lanes) {
    const VecF x = a.at(j, lanes), y = b.at(j, lanes);
    const VecU not_less = x == y ? splat(equal) : x > y ? splat(greater) : splat(unordered);
    store_bytes(to + j, x < y ? splat(less) : not_less, lanes);
  });
  return true;
}

// clang-format off
template <class T>
bool arithmetic(const DenseFormula& call) {
  switch (call.formula.op) {
    case Op::kAbs:     return map_one<T>(call, [](VecF x) { return abs(x); });
    case Op::kRelu:    return map_one<T>(call, [](VecF x) { return at_least(x, 0); });
    case Op::kExp:     return map_one<T>(call, [](VecF x) { return exp(x); });
    case Op::kLog:     return map_one<T>(call, [](VecF x) { return log(x); });
    case Op::kRsqrt:   return map_one<T>(call, [](VecF x) { return 1.0f / sqrt(x); });
    case Op::kSqrt:    return map_one<T>(call, [](VecF x) { return sqrt(x); });
    case Op::kSigmoid: return map_one<T>(call, [](VecF x) { return sigmoid(x); });
    case Op::kTanh:    return map_one<T>(call, [](VecF x) { return tanh(x); });
    case Op::kAdd:     return map_two<T>(call, [](VecF a, VecF b) { return a + b; });
    case Op::kSub:     return map_two<T>(call, [](VecF a, VecF b) { return a - b; });
    case Op::kMul:     return map_two<T>(call, [](VecF a, VecF b) { return a * b; });
    case Op::kDiv:     return map_two<T>(call, [](VecF a, VecF b) { return a / b; });
    case Op::kMax:     return map_two<T>(call, [](VecF a, VecF b) { return a != a ? a : max(a, b); });
    case Op::kMin:     return map_two<T>(call, [](VecF a, VecF b) { return a != a ? a : min(a, b); });
    case Op::kMulAdd:  return multiply_and_add<T>(call);
    default:           return false;
  }
}
// clang-format on

template <class Word>
bool fill(const DenseFormula& call) {
  Word value;
  std::memcpy(&value, call.operands[1].data, sizeof value);
  Word* to = start_of<Word>(call.operands[0]);
  const auto values = value + Vector<Word>{};
  for_each_vector(call.count, [&](int64_t j, auto lanes) { store_raw(to + j, values, lanes); });
  return true;
}

template <Saturation kSaturation>
bool encode_hifloat8(const DenseFormula& call) {
  uint8_t* to = start_of<uint8_t>(call.operands[0]);
  const float* from = start_of<float>(call.operands[1]);
  for_each_vector(call.count, [&](int64_t j, auto lanes) {
    const VecF x = load(from + j, lanes);
    const VecF quiet = x == x ? x : splat(kNaN);
    store_bytes(to + j, HiFloat8Rounding<kSaturation>::of({quiet, quiet}).codes().first, lanes);
  });
  return true;
}

bool decode_hifloat8(const DenseFormula& call) {
  float* to = start_of<float>(call.operands[0]);
  const uint8_t* from = start_of<uint8_t>(call.operands[1]);
  for_each_vector(call.count, [&](int64_t j, auto lanes) {
    store(to + j, CANN_ISA::decode_hifloat8(load_bytes(from + j, lanes)), lanes);
  });
  return true;
}

bool round_to_int32(const DenseFormula& call) {
  int32_t* to = start_of<int32_t>(call.operands[0]);
  const Source<float> from(call.operands[1]);
  for_each_vector(call.count, [&](int64_t j, auto lanes) {
    const VecF x = from.at(j, lanes);
    // The greatest float below 2^31 is 128 short of it.
    const VecI whole = to_int(rint(clamp(x == x ? x : VecF{}, -0x1p31f, 0x1p31f - 128)));
    store_raw(to + j, x >= 0x1p31f ? splat(INT32_MAX) : whole, lanes);
  });
  return true;
}

bool cast(const DenseFormula& call) {
  const aclDataType to = call.operands[0].type, from = call.operands[1].type;
  const bool saturate = call.formula.overflow == Overflow::kSaturate;
  const auto same = [](VecF x) { return x; };
  if (to == ACL_HIFLOAT8 && from == ACL_FLOAT) {
    return saturate ? encode_hifloat8<kSaturate>(call) : encode_hifloat8<kOverflowToInfinity>(call);
  }
  if (to == ACL_FLOAT && from == ACL_HIFLOAT8) return decode_hifloat8(call);
  if (to == ACL_FLOAT && from == ACL_FLOAT16) return map_one<float, Half>(call, same);
  if (to == ACL_FLOAT && from == ACL_BF16) return map_one<float, BFloat16>(call, same);
  if (to == ACL_FLOAT16 && from == ACL_INT8) return map_one<Half, int8_t>(call, same);
  if (call.formula.round > Round::kRint) return false;
  if (to == ACL_FLOAT && from == ACL_INT32) return map_one<float, int32_t>(call, same);
  if (saturate && to == ACL_INT32 && from == ACL_FLOAT) return round_to_int32(call);
  if (saturate) return to == ACL_INT8 && from == ACL_FLOAT16 && map_one<int8_t, Half>(call, same);
  if (to == ACL_FLOAT16 && from == ACL_FLOAT) return map_one<Half, float>(call, same);
  if (to == ACL_BF16 && from == ACL_FLOAT) return map_one<BFloat16, float>(call, same);
  return false;
}

bool run(const DenseFormula& call) {
  if (call.formula.op == Op::kCast) return cast(call);
  const Elements& to = call.operands[0];
  if (call.formula.op == Op::kCopy && call.operands[1].is_scalar) {
    return to.width == 32 ? fill<uint32_t>(call) : to.width == 16 && fill<uint16_t>(call);
  }
  if (to.type == ACL_BOOL && softnpu::is_comparison(call.formula.op)) {
    const aclDataType from = call.operands[1].type;
    if (from == ACL_FLOAT) return compare<float>(call);
    return from == ACL_FLOAT16 ? compare<Half>(call) : from == ACL_BF16 && compare<BFloat16>(call);
  }
  for (int k = 1; k < call.operand_count; ++k) {
    if (call.operands[k].type != to.type) return false;
  }
  if (to.type == ACL_FLOAT) return arithmetic<float>(call);
  if (call.formula.overflow == Overflow::kSaturate) return false;
  if (to.type == ACL_FLOAT16) return arithmetic<Half>(call);
  return to.type == ACL_BF16 && arithmetic<BFloat16>(call);
}

}  // namespace

void dense_formula(const DenseFormula& call) { *call.done = run(call); }

}  // namespace cann::CANN_ISA
