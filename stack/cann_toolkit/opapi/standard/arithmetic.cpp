// Element-wise arithmetic and comparisons.
#include "opapi/standard/formula.h"
#include "ops/elements.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

template <class Other>
aclDataType common_dtype(const Tensor& self, const Other& other) {
  return promoted(dtype_of_number(self), other);
}

void compute(Program& program, const Term& formula, aclDataType dtype, const Tensor& out) {
  program.store(evaluate(program, formula, dtype), out);
}

void add_scaled(Program& program, const char* step, const Tensor& self, const Term& other,
                const Scalar& alpha, aclDataType dtype, const Tensor& out) {
  // Programs pass a float 1 with integer tensors, which loses nothing.
  require(kind_of(dtype) == Kind::kFloat || kind_of(alpha.dtype) != Kind::kFloat ||
              alpha.real == alpha.whole,
          kInvalid, "alpha is ", alpha.real, ", but it must be an integer for ", TypeName{dtype});
  compute(program, {step, {self, scaled(other, alpha)}}, dtype, out);
}

void float_function(Program& program, const char* step, const Tensor& self, const Tensor& out) {
  compute(program, {step, {self}}, at_least_float(dtype_of_number(self)), out);
}

// The dtype in which a tensor is ordered against a scalar: int64 for an integer that would wrap.
aclDataType ordering_dtype(Program& program, aclDataType dtype, const Scalar& bound) {
  if (!bound || kind_of(dtype) != Kind::kInteger || dtype == ACL_UINT64) return dtype;
  return ops::element<int64_t>(program.constant(bound, dtype), 0) == bound.whole ? dtype
                                                                                 : ACL_INT64;
}

void compare(Program& program, const char* step, const Term& a, const Term& b, aclDataType dtype,
             const Tensor& out) {
  program.store(evaluate(program, {step, {a, b}}, dtype, ACL_BOOL), out);
}

void compare_with_scalar(Program& program, const char* step, const Tensor& self,
                         const Scalar& other, bool swapped, const Tensor& out) {
  const aclDataType dtype = ordering_dtype(program, common_dtype(self, other), other);
  const Tensor rounded = program.constant(other, dtype);
  compare(program, step, swapped ? rounded : self, swapped ? self : rounded, dtype, out);
}

}  // namespace

void Add(Program& program, const Tensor& self, const Tensor& other, const Scalar& alpha,
         const Tensor& out) {
  add_scaled(program, "Add", self, other, alpha, common_dtype(self, other), out);
}

void Sub(Program& program, const Tensor& self, const Tensor& other, const Scalar& alpha,
         const Tensor& out) {
  add_scaled(program, "Sub", self, other, alpha, common_dtype(self, other), out);
}

void Adds(Program& program, const Tensor& self, const Scalar& other, const Scalar& alpha,
          const Tensor& out) {
  add_scaled(program, "Add", self, other, alpha, common_dtype(self, other), out);
}

void Subs(Program& program, const Tensor& self, const Scalar& other, const Scalar& alpha,
          const Tensor& out) {
  add_scaled(program, "Sub", self, other, alpha, common_dtype(self, other), out);
}

void Mul(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compute(program, Term(self) * other, common_dtype(self, other), out);
}

void Muls(Program& program, const Tensor& self, const Scalar& other, const Tensor& out) {
  compute(program, Term(self) * other, common_dtype(self, other), out);
}

void Div(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compute(program, Term(self) / other, at_least_float(common_dtype(self, other)), out);
}

void Divs(Program& program, const Tensor& self, const Scalar& other, const Tensor& out) {
  compute(program, Term(self) / other, at_least_float(common_dtype(self, other)), out);
}

void Addcdiv(Program& program, const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
             const Scalar& value, const Tensor& out) {
  const aclDataType dtype = at_least_float(promoted(common_dtype(self, tensor1), tensor2));
  compute(program, self + scaled(tensor1, value) / tensor2, dtype, out);
}

void Sum(Program& program, const Tensors& tensors, const Tensor& out) {
  aclDataType dtype = tensors[0].dtype;
  for (const Tensor& tensor : tensors) dtype = promoted(dtype, tensor);
  const aclDataType wide = ops::is_kernel_float(dtype) ? ACL_FLOAT : dtype;
  Tensor total = tensors[0];
  for (size_t i = 1; i < tensors.size(); ++i)
    total = evaluate(program, Term(total) + tensors[i], wide);
  program.store(program.cast(total, dtype), out);
}

void Maximum(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compute(program, {"Max", {self, other}}, common_dtype(self, other), out);
}

void Minimum(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compute(program, {"Min", {self, other}}, common_dtype(self, other), out);
}

void PowTensorTensor(Program& program, const Tensor& self, const Tensor& exponent,
                     const Tensor& out) {
  compute(program, {"Pow", {self, exponent}}, common_dtype(self, exponent), out);
}

void PowTensorScalar(Program& program, const Tensor& self, const Scalar& exponent,
                     const Tensor& out) {
  const aclDataType dtype = common_dtype(self, exponent);
  require(kind_of(dtype) == Kind::kFloat || exponent.real >= 0, kInvalid, "exponent is ",
          exponent.real, ", but an integer has no negative power");
  const Term x(self);
  compute(program, exponent.real == 2 ? x * x : Term("Pow", {x, exponent}), dtype, out);
}

void PowScalarTensor(Program& program, const Scalar& self, const Tensor& exponent,
                     const Tensor& out) {
  compute(program, {"Pow", {self, exponent}}, common_dtype(exponent, self), out);
}

void Abs(Program& program, const Tensor& self, const Tensor& out) {
  compute(program, {"Abs", {self}}, dtype_of_number(self), out);
}

void Neg(Program& program, const Tensor& self, const Tensor& out) {
  compute(program, {"Neg", {self}}, dtype_of_number(self), out);
}

void Sign(Program& program, const Tensor& self, const Tensor& out) {
  compute(program, {"Sign", {self}}, dtype_of_number(self), out);
}

void LogicalNot(Program& program, const Tensor& self, const Tensor& out) {
  program.store(evaluate(program, {"Not", {self}}, dtype_of_number(self), ACL_BOOL), out);
}

void Exp(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Exp", self, out);
}

void Log(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Log", self, out);
}

void Sqrt(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Sqrt", self, out);
}

void Sin(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Sin", self, out);
}

void Cos(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Cos", self, out);
}

void Tanh(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Tanh", self, out);
}

void Erf(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Erf", self, out);
}

void Reciprocal(Program& program, const Tensor& self, const Tensor& out) {
  float_function(program, "Reciprocal", self, out);
}

void Rsqrt(Program& program, const Tensor& self, const Tensor& out) {
  const Term root("Sqrt", {self});
  compute(program, {"Reciprocal", {root}}, at_least_float(dtype_of_number(self)), out);
}

void Clamp(Program& program, const Tensor& self, const Scalar& least, const Scalar& most,
           const Tensor& out) {
  require(least || most, kNullArgument, "clipValueMin and clipValueMax are both null");
  const aclDataType dtype = promoted(common_dtype(self, least), most);
  const aclDataType wide = ordering_dtype(program, ordering_dtype(program, dtype, least), most);
  const Term capped = most ? Term("Min", {self, most}) : Term(self);
  program.store(evaluate(program, least ? Term("Max", {capped, least}) : capped, wide, dtype), out);
}

void ClampMin(Program& program, const Tensor& self, const Scalar& least, const Tensor& out) {
  Clamp(program, self, least, {}, out);
}

void ClampMax(Program& program, const Tensor& self, const Scalar& most, const Tensor& out) {
  Clamp(program, self, {}, most, out);
}

void EqTensor(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compare(program, "Equal", self, other, common_dtype(self, other), out);
}

void GtTensor(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compare(program, "Less", other, self, common_dtype(self, other), out);
}

void LtTensor(Program& program, const Tensor& self, const Tensor& other, const Tensor& out) {
  compare(program, "Less", self, other, common_dtype(self, other), out);
}

void EqScalar(Program& program, const Tensor& self, const Scalar& other, const Tensor& out) {
  compare_with_scalar(program, "Equal", self, other, false, out);
}

void GtScalar(Program& program, const Tensor& self, const Scalar& other, const Tensor& out) {
  compare_with_scalar(program, "Less", self, other, true, out);
}

void LtScalar(Program& program, const Tensor& self, const Scalar& other, const Tensor& out) {
  compare_with_scalar(program, "Less", self, other, false, out);
}

void SWhere(Program& program, const Tensor& condition, const Tensor& self, const Tensor& other,
            const Tensor& out) {
  condition.require_dtype({ACL_BOOL, ACL_UINT8});
  compute(program, where(Term::condition(condition), self, other), common_dtype(self, other), out);
}

}  // namespace cann::standard
