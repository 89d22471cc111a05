// Matrix products, on the strided kernel that the PyTorch device uses, and the triangular solve.
#include "kernels/float_matmul.h"
#include "opapi/standard/cube_math.h"
#include "opapi/standard/formula.h"
#include "opdev/fractal_nz.h"
#include "opdev/parallel.h"
#include "ops/broadcast.h"
#include "ops/node.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

Tensor untiled(Program& program, const Tensor& x) {
  if (x.format == ACL_FORMAT_ND) return x;
  require_valid_nz(x);
  Tensor plain = program.temporary(x.shape, x.dtype);
  plain.name = x.name;
  if (x.numel() > 0)
    program.add_step({x, plain}, [](const Tensors& bound) { copy_from_nz(bound[0], bound[1]); });
  return plain;
}

// The kernel takes one batch dimension.
void multiply_batches(const Tensor& left, const Tensor& right, const Tensor& out) {
  if (out.rank() == 3) return dispatch::float_matmul({left, right, {}, out});
  for (int64_t i = 0; i < out.shape[0]; ++i)
    multiply_batches(left.selected(0, i), right.selected(0, i), out.selected(0, i));
}

// As torch.matmul. The float32 sums are rounded once, to `result_dtype`.
Tensor product(Program& program, const Tensor& self, const Tensor& other, int8_t cube_math_type,
               aclDataType result_dtype) {
  self.require_rank(1, 6);
  other.require_rank(1, 6);
  const aclDataType dtype = promoted(dtype_of_number(self), other);
  Tensor left = cube_operand(program, self, dtype, cube_math_type);
  Tensor right = cube_operand(program, untiled(program, other), dtype, cube_math_type);
  if (left.rank() == 1) left = left.split(0, 1);
  if (right.rank() == 1) right = right.split(0, 1).transposed(0, 1);
  other.require_that(left.shape[-1] == right.shape[-2], kInvalid, self.name, " has shape ",
                     self.shape, ", and their inner sizes differ");
  Shape batch = ops::broadcast_shapes(left.shape.before(-2), right.shape.before(-2));
  Shape shape = batch;
  if (self.rank() > 1) shape.push_back(left.shape[-2]);
  if (other.rank() > 1) shape.push_back(right.shape[-1]);
  const Tensor result = program.temporary(shape, result_dtype);
  if (result.numel() == 0 || left.shape[-1] == 0) {
    program.copy(program.zero(result_dtype), result);
    return result;
  }
  if (right.rank() == 2 && left.is_contiguous()) {  // One product packs `right` only once.
    left = reshaped(left, {left.shape.before(-1).numel(), left.shape[-1]});
    batch = {};
  }
  if (batch.rank() == 0) batch = {1};
  program.add_step(
      {left.expanded(batch + left.shape.from(-2)), right.expanded(batch + right.shape.from(-2)),
       reshaped(result, batch + Shape{left.shape[-2], right.shape[-1]})},
      [](const Tensors& bound) { multiply_batches(bound[0], bound[1], bound[2]); });
  return result;
}

// Substitution in place on the dense float64 [batch, n, k], with matrices [batch, n, n].
void substitute(const Tensor& matrices, const Tensor& solutions, bool upper,
                bool has_unit_diagonal) {
  const int64_t n = solutions.shape[-2], k = solutions.shape[-1];
  parallel_rows(solutions.shape.before(-2).numel(), n * n * k, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const double* a = ops::data_of<double>(matrices) + index * n * n;
      double* x = ops::data_of<double>(solutions) + index * n * k;
      for (int64_t done = 0; done < n; ++done) {
        const int64_t row = upper ? n - 1 - done : done, first_known = upper ? row + 1 : 0;
        for (int64_t known = first_known; known < first_known + done; ++known) {
          for (int64_t j = 0; j < k; ++j) x[row * k + j] -= a[row * n + known] * x[known * k + j];
        }
        for (int64_t j = 0; !has_unit_diagonal && j < k; ++j) x[row * k + j] /= a[row * n + row];
      }
    }
  });
}

}  // namespace

void Matmul(Program& program, const Tensor& self, const Tensor& mat2, const Tensor& out,
            int8_t cube_math_type) {
  out.require_dtype(kFloatTypes);
  program.store(product(program, self, mat2, cube_math_type, out.dtype), out);
}

void Mm(Program& program, const Tensor& self, const Tensor& mat2, const Tensor& out,
        int8_t cube_math_type) {
  self.require_rank(2, 2);
  mat2.require_rank(2, 2);
  Matmul(program, self, mat2, out, cube_math_type);
}

void BatchMatMul(Program& program, const Tensor& self, const Tensor& mat2, const Tensor& out,
                 int8_t cube_math_type) {
  self.require_rank(3, 3);
  mat2.require_rank(3, 3);
  Matmul(program, self, mat2, out, cube_math_type);
}

void Mv(Program& program, const Tensor& self, const Tensor& vec, const Tensor& out,
        int8_t cube_math_type) {
  self.require_rank(2, 2);
  vec.require_rank(1, 1);
  Matmul(program, self, vec, out, cube_math_type);
}

void Addmm(Program& program, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
           const Scalar& beta, const Scalar& alpha, const Tensor& out, int8_t cube_math_type) {
  mat1.require_rank(2, 2);
  mat2.require_rank(2, 2);
  self.require_dtype(kFloatTypes);
  out.require_dtype(kFloatTypes);
  const Tensor sums = product(program, mat1, mat2, cube_math_type, ACL_FLOAT);
  const Term addend = scaled(broadcast_to(self, sums.shape), beta), stretched = scaled(sums, alpha);
  // As in BLAS, a beta of 0 hides even a NaN.
  program.store(
      evaluate(program, beta.real == 0 ? stretched : stretched + addend, ACL_FLOAT, out.dtype),
      out);
}

void Ger(Program& program, const Tensor& self, const Tensor& vec2, const Tensor& out) {
  self.require_rank(1, 1);
  vec2.require_rank(1, 1);
  Mul(program, self.split(0, 1).transposed(0, 1), vec2, out);
}

void TriangularSolve(Program& program, const Tensor& self, const Tensor& a, bool upper,
                     bool transpose, bool unitriangular, const Tensor& solution_out,
                     const Tensor& triangle_out) {
  self.require_dtype({ACL_FLOAT, ACL_DOUBLE});
  a.require_dtype_of(self);
  self.require_rank(2, kMaxRank);
  a.require_rank(2, kMaxRank);
  const Shape square{self.shape[-2], self.shape[-2]};
  a.require_that(a.shape.from(-2) == square, kInvalid, "it must end with ", square);
  const Shape batch = ops::broadcast_shapes(self.shape.before(-2), a.shape.before(-2));
  const Tensor triangle =
      program.call("Trilu", {a.expanded(batch + square)}, {{"upper", int{upper}}}, a.dtype);
  const Tensor matrices =
      program.dense(program.cast(transpose ? triangle.transposed(-1, -2) : triangle, ACL_DOUBLE));
  const Tensor solutions =
      program.cloned(program.cast(self, ACL_DOUBLE).expanded(batch + self.shape.from(-2)));
  program.add_step({matrices, solutions}, [=](const Tensors& bound) {
    substitute(bound[0], bound[1], upper != transpose, unitriangular);
  });
  program.store(solutions, solution_out);
  program.store(triangle, triangle_out);
}

}  // namespace cann::standard
