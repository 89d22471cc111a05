// Element-wise activations.
#include "opapi/standard/formula.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

void activate(Program& program, const Term& formula, const Tensor& self, const Tensor& out) {
  self.require_dtype(kFloatTypes);
  program.store(evaluate(program, formula, self.dtype), out);
}

void activate_in_same_dtype(Program& program, const Term& formula, const Tensor& self,
                            const Tensor& out) {
  out.require_dtype_of(self);
  activate(program, formula, self, out);
}

// As in torch, NaN is not at or below the threshold.
void replace_low(Program& program, const Term& tested, const Scalar& threshold, const Term& low,
                 const Term& high, aclDataType dtype, const Tensor& out) {
  program.store(evaluate(program, where({"LessOrEqual", {tested, threshold}}, low, high), dtype),
                out);
}

Term gelu(const Term& x, int64_t approximate) {
  require(approximate == 0 || approximate == 1, kInvalid, "approximate is ", approximate,
          ", but it must be 0 (erf) or 1 (tanh)");
  return {approximate ? "GeluTanh" : "Gelu", {x}};
}

}  // namespace

void Relu(Program& program, const Tensor& self, const Tensor& out) {
  self.require_dtype({ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_INT8, ACL_UINT8, ACL_INT32, ACL_INT64});
  out.require_dtype_of(self);
  program.store(evaluate(program, {"Relu", {self}}, self.dtype), out);
}

void Hardswish(Program& program, const Tensor& self, const Tensor& out) {
  activate(program, {"HardSwish", {self}}, self, out);
}

void Sigmoid(Program& program, const Tensor& self, const Tensor& out) {
  activate(program, {"Sigmoid", {self}}, self, out);
}

void Silu(Program& program, const Tensor& self, const Tensor& out) {
  activate(program, {"Silu", {self}}, self, out);
}

void Hardsigmoid(Program& program, const Tensor& self, const Tensor& out) {
  activate_in_same_dtype(program, {"HardSigmoid", {self}, {1.0 / 6, 0.5}}, self, out);
}

void Gelu(Program& program, const Tensor& self, const Tensor& out) {
  GeluV2(program, self, 1, out);
}

void GeluV2(Program& program, const Tensor& x, int64_t approximate, const Tensor& y) {
  activate_in_same_dtype(program, gelu(x, approximate), x, y);
}

void LeakyRelu(Program& program, const Tensor& self, const Scalar& slope, const Tensor& out) {
  activate(program, {"LeakyRelu", {self}, {slope.real}}, self, out);
}

void Elu(Program& program, const Tensor& self, const Scalar& alpha, const Scalar& scale,
         const Scalar& input_scale, const Tensor& out) {
  const Term x(self), inner = scaled(x, input_scale);
  const Term below("Elu", {inner}, {alpha.real});
  // The step is the identity above 0, where a negative inputScale needs the exponential too.
  const Term curve = input_scale.real >= 0 ? below : (Term("Exp", {inner}) - 1.0) * alpha;
  activate(program, scaled(where({"Less", {0.0, x}}, x, curve), scale), self, out);
}

void Softplus(Program& program, const Tensor& self, const Scalar& beta, const Scalar& threshold,
              const Tensor& out) {
  const Term x(self), inner = scaled(x, beta);
  activate(program, where({"Less", {threshold, inner}}, x, Term("Softplus", {inner}) / beta), self,
           out);
}

void Threshold(Program& program, const Tensor& self, const Scalar& threshold, const Scalar& value,
               const Tensor& out) {
  const Term x(self);
  replace_low(program, x, threshold, value, x, dtype_of_number(self), out);
}

void ThresholdBackward(Program& program, const Tensor& gradient, const Tensor& self,
                       const Scalar& threshold, const Tensor& out) {
  replace_low(program, self, threshold, 0.0, gradient, promoted(dtype_of_number(gradient), self),
              out);
}

}  // namespace cann::standard
