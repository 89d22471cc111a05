// Reductions and sorting.
#include <cmath>

#include "opapi/standard/formula.h"
#include "ops/elements.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

// The result for a tensor of rank 0 has rank 0.
Tensor ranked_as(const Tensor& result, const Tensor& self) {
  return self.rank() == 0 && result.numel() == 1 ? reshaped(result, {}) : result;
}

Tensor reduced(Program& program, const char* op, const Tensor& self, const Integers& dims,
               bool keeps_dims) {
  const Tensor x = with_a_dimension(self);
  for (int64_t dim : dims) normalized_dim(dim, x);
  return ranked_as(
      program.call(op, {x, program.constant(dims)}, {{"keepdims", int{keeps_dims}}}, x.dtype),
      self);
}

// An extreme of no elements has no value.
void require_elements_along(const Tensor& self, const Integers& dims) {
  const Tensor x = with_a_dimension(self);
  for (int axis : ops::listed_or_all_axes(dims, x.rank()))
    self.require_that(x.shape[axis] > 0, kInvalid, "dimension ", axis, " must not be empty");
}

Tensor cast_to_given(Program& program, const Tensor& self, aclDataType dtype) {
  require_number(self);
  require_number(dtype, "dtype");
  return program.cast(self, dtype);
}

void position_of_extreme(Program& program, const char* op, const Tensor& self, int64_t dim,
                         bool keeps_dim, const Tensor& out) {
  require_number(self);
  out.require_dtype({ACL_INT32, ACL_INT64});
  const Tensor x = with_a_dimension(self);
  const Tensor positions = program.call(
      op, {x}, {{"axis", normalized_dim(dim, x)}, {"keepdims", int{keeps_dim}}}, ACL_INT64);
  program.store(ranked_as(positions, self), out);
}

}  // namespace

void ReduceSum(Program& program, const Tensor& self, const Integers& dims, bool keeps_dims,
               aclDataType dtype, const Tensor& out) {
  const Tensor sums =
      reduced(program, "ReduceSum", cast_to_given(program, self, dtype), dims, keeps_dims);
  program.store(sums.rank() == 0 ? with_rank_of(sums, out) : sums, out);
}

void Mean(Program& program, const Tensor& self, const Integers& dims, bool keeps_dims,
          aclDataType dtype, const Tensor& out) {
  program.store(
      reduced(program, "ReduceMean", cast_to_given(program, self, dtype), dims, keeps_dims), out);
}

void Amax(Program& program, const Tensor& self, const Integers& dims, bool keeps_dims,
          const Tensor& out) {
  require_number(self);
  const Tensor result = reduced(program, "ReduceMax", self, dims, keeps_dims);
  require_elements_along(self, dims);
  program.store(result, out);
}

void Norm(Program& program, const Tensor& self, const Scalar& order, const Integers& dims,
          bool keeps_dims, const Tensor& out) {
  const aclDataType wide = dtype_of_number(self) == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
  const double p = order.real;
  const Term x(self), magnitude("Abs", {x});
  const auto over_dims = [&](const char* op, const Term& term) {
    return reduced(program, op, evaluate(program, term, wide), dims, keeps_dims);
  };
  Tensor result;
  if (std::isinf(p)) {
    result = over_dims(p > 0 ? "ReduceMax" : "ReduceMin", magnitude);
    require_elements_along(self, dims);
  } else if (p == 0 || p == 1) {
    result = over_dims("ReduceSum", p == 0 ? where(x, 1.0, 0.0) : magnitude);
  } else if (p == 2) {
    result = evaluate(program, {"Sqrt", {over_dims("ReduceSum", x * x)}}, wide);
  } else {
    result =
        evaluate(program, {"Pow", {over_dims("ReduceSum", {"Pow", {magnitude, p}}), 1 / p}}, wide);
  }
  program.store(result, out);
}

void ArgMax(Program& program, const Tensor& self, int64_t dim, bool keeps_dim, const Tensor& out) {
  position_of_extreme(program, "ArgMax", self, dim, keeps_dim, out);
}

void ArgMin(Program& program, const Tensor& self, int64_t dim, bool keeps_dim, const Tensor& out) {
  position_of_extreme(program, "ArgMin", self, dim, keeps_dim, out);
}

void Cumsum(Program& program, const Tensor& self, int64_t dim, aclDataType dtype,
            const Tensor& out) {
  const Tensor x = with_a_dimension(cast_to_given(program, self, dtype));
  program.store(
      ranked_as(program.call("CumSum", {x, program.constant(Integers{dim})}, {}, dtype), self),
      out);
}

// The operator always sorts, and keeps equal values in their order.
void Topk(Program& program, const Tensor& self, int64_t k, int64_t dim, bool largest, bool,
          const Tensor& values, const Tensor& indices) {
  require_number(self);
  values.require_dtype_of(self);
  indices.require_dtype({ACL_INT32, ACL_INT64});
  const Tensors results =
      program.call("TopK", {with_a_dimension(self), program.constant(Integers{k})},
                   {{"axis", dim}, {"largest", int{largest}}}, {self.dtype, ACL_INT64});
  program.store(ranked_as(results[0], self), values);
  program.store(ranked_as(results[1], self), indices);
}

void Sort(Program& program, const Tensor& self, bool, int64_t dim, bool descending,
          const Tensor& values, const Tensor& indices) {
  const Tensor x = with_a_dimension(self);
  Topk(program, self, x.shape[normalized_dim(dim, x)], dim, descending, true, values, indices);
}

void Argsort(Program& program, const Tensor& self, int64_t dim, bool descending,
             const Tensor& out) {
  Sort(program, self, true, dim, descending, {}, out);
}

}  // namespace cann::standard
