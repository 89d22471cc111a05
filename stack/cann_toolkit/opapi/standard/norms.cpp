// Softmax and the normalisations.
#include "opapi/standard/formula.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

// The tuned operators compute in float32.
Tensor float64_softmax(Program& program, const Tensor& x, int axis, bool logarithm) {
  const Tensor axes = program.constant(Integers{axis});
  const Tensor total = program.call("ReduceLogSumExp", {x, axes}, {}, ACL_DOUBLE);
  const Term shifted = Term(x) - total;
  return evaluate(program, logarithm ? shifted : Term("Exp", {shifted}), ACL_DOUBLE);
}

void softmax(Program& program, const Tensor& self, int64_t dim, bool logarithm, const Tensor& out) {
  self.require_dtype({ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_DOUBLE});
  const Tensor x = with_a_dimension(self);
  const int axis = normalized_dim(dim, x);
  const Tensor result = x.dtype == ACL_DOUBLE ? float64_softmax(program, x, axis, logarithm)
                                              : program.call(logarithm ? "LogSoftmax" : "Softmax",
                                                             {x}, {{"axis", axis}}, x.dtype);
  program.allow_in_place();
  program.store(reshaped(result, self.shape), out);
}

}  // namespace

void Softmax(Program& program, const Tensor& self, int64_t dim, const Tensor& out) {
  softmax(program, self, dim, false, out);
}

void LogSoftmax(Program& program, const Tensor& self, int64_t dim, const Tensor& out) {
  softmax(program, self, dim, true, out);
}

void LayerNorm(Program& program, const Tensor& input, const Integers& normalized_shape,
               const Tensor& weight, const Tensor& bias, double eps, const Tensor& out,
               const Tensor& mean, const Tensor& rstd) {
  const Shape shape = shape_of(normalized_shape, "normalizedShape");
  const int axis = input.rank() - shape.rank();
  input.require_that(shape.rank() > 0 && axis >= 0 && input.shape.from(axis) == shape, kInvalid,
                     "it must end with normalizedShape, ", shape);
  weight.require_shape(shape);
  bias.require_shape(shape);
  out.require_dtype_of(input);
  const Tensors results =
      program.call("LayerNormalization", {input, weight, bias}, {{"axis", axis}, {"epsilon", eps}},
                   {input.dtype, ACL_FLOAT, ACL_FLOAT});
  program.allow_in_place();
  program.store(results[0], out);
  if (shape.numel() == 0) return;
  program.store(results[1], mean);
  program.store(results[2], rstd);
}

void GroupNorm(Program& program, const Tensor& self, const Tensor& gamma, const Tensor& beta,
               int64_t batch, int64_t channels, int64_t area, int64_t groups, double eps,
               const Tensor& out, const Tensor& mean, const Tensor& rstd) {
  self.require_dtype(kFloatTypes);
  self.require_rank(2, kMaxRank);
  self.require_that(
      self.shape[0] == batch && self.shape[1] == channels && self.shape.from(2).numel() == area,
      kInvalid, "N, C and HxW are ", Shape{batch, channels, area});
  require(groups > 0 && channels % groups == 0, kInvalid, "group is ", groups,
          ", but it must divide the ", channels, " channels");
  out.require_dtype_of(self);
  for (const Tensor* factor : {&gamma, &beta}) {
    factor->require_dtype(kFloatTypes);
    factor->require_shape({channels});
  }
  const Tensor rows = reshaped(program.dense(self), {batch, groups, channels / groups * area});
  const Tensors results =
      program.call("LayerNormalization", {rows}, {{"epsilon", eps}},
                   {gamma || beta ? ACL_FLOAT : self.dtype, ACL_FLOAT, ACL_FLOAT});
  Tensor result = reshaped(results[0], {batch, channels, area});
  if (gamma || beta) {
    const Term stretched = gamma ? Term(result) * gamma.split(0, channels) : Term(result);
    result = evaluate(program, beta ? stretched + beta.split(0, channels) : stretched, ACL_FLOAT,
                      self.dtype);
  }
  program.store(reshaped(result, self.shape), out);
  if (rows.shape[2] == 0) return;
  program.store(reshaped(results[1], {batch, groups}), mean);
  program.store(reshaped(results[2], {batch, groups}), rstd);
}

void SoftmaxCrossEntropyWithLogits(Program& program, const Tensor& features, const Tensor& labels,
                                   const Tensor& loss, const Tensor& backprop) {
  features.require_rank(2, 2);
  labels.require_dtype_of(features);
  labels.require_shape(features.shape);
  const Tensor logs = program.call("LogSoftmax", {features}, {}, ACL_FLOAT);
  const Tensor terms = evaluate(program, Term("Neg", {logs}) * labels, ACL_FLOAT);
  const Tensor sums = program.call("ReduceSum", {terms, program.constant(Integers{1})},
                                   {{"keepdims", 0}}, ACL_FLOAT);
  program.store(evaluate(program, Term("Exp", {logs}) - labels, ACL_FLOAT, features.dtype),
                backprop);
  program.store(sums, loss);
}

}  // namespace cann::standard
