// Element-wise formulas. On float16, bfloat16 and float32 a formula is one Elementwise node, which
// computes in float32 and rounds once. On other dtypes each term is the general operator of its
// name.
#pragma once

#include "opapi/standard/program.h"

namespace cann::standard {

class Term {
 public:
  Term(const Tensor& tensor);
  Term(const Scalar& scalar);
  Term(double number) : Term(Scalar::of(number)) {}
  // A step of ops/kernels/steps.cpp.
  Term(const char* step, std::initializer_list<Term> operands,
       std::initializer_list<double> parameters = {});
  Term(const Term&);
  ~Term();
  // A tensor that is only tested against zero, and so needs no cast.
  static Term condition(const Tensor& tensor);

  struct Parts;
  std::shared_ptr<Parts> parts;
};

inline Term operator+(const Term& a, const Term& b) { return {"Add", {a, b}}; }
inline Term operator-(const Term& a, const Term& b) { return {"Sub", {a, b}}; }
inline Term operator*(const Term& a, const Term& b) { return {"Mul", {a, b}}; }
inline Term operator/(const Term& a, const Term& b) { return {"Div", {a, b}}; }
inline Term where(const Term& condition, const Term& a, const Term& b) {
  return {"Where", {condition, a, b}};
}
inline Term scaled(const Term& x, const Scalar& factor) {
  return factor.real == 1 ? x : x * factor;
}

// The tensors broadcast, and are cast to `dtype`. The result has that dtype, unless one is given.
Tensor evaluate(Program& program, const Term& formula, aclDataType dtype,
                aclDataType result = ACL_DT_UNDEFINED);

}  // namespace cann::standard
