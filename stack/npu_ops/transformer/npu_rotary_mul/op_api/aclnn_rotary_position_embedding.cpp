#include "aclnn_rotary_position_embedding.h"

#include "../op_kernel/rotary_by_matrix.h"
#include "aclnn_rotary_position_embedding_grad.h"
#include "aclnn_rotary_position_embedding_v2.h"
#include "kernels/rotary_sections.h"

using namespace cann;

namespace {

constexpr int64_t kWidthLimitBeforeA5 = 896;

enum Mode : int64_t { kHalf, kInterleave, kQuarter, kInterleaveHalf };

void require_like(const Tensor& tensor, const Tensor& model) {
  tensor.require_dtype_of(model);
  tensor.require_shape(model.shape);
}

Tensor broadcast(const Tensor& table, const Tensor& x) {
  table.require_dtype_of(x);
  bool fits = table.rank() <= x.rank();
  for (int i = 1; fits && i <= table.rank(); ++i)
    fits = table.shape[-i] == 1 || table.shape[-i] == x.shape[-i];
  table.require_that(fits, kInvalid, "it must broadcast to the shape of ", x.name, ", ", x.shape);
  return table.expanded(x.shape);
}

void check_rows(const Tensor& x, int64_t mode) {
  x.require_dtype(kFloatTypes);
  x.require_rank(1, kMaxRank);
  x.require_that(x.shape[-1] % 2 == 0, kInvalid, "its last dimension must be even");
  x.require_that(is_a5() || x.shape[-1] < kWidthLimitBeforeA5, kInvalid,
                 "its last dimension must be below ", kWidthLimitBeforeA5, " on ", soc_name());
  require(mode >= kHalf && mode <= kInterleaveHalf, kInvalid, "mode is ", mode,
          ", but it must be 0 (half), 1 (interleave), 2 (quarter) or 3 (interleave-half)");
  if (mode >= kQuarter) require_a5("the mode quarter or interleave-half");
  x.require_that(mode != kQuarter || x.shape[-1] % 4 == 0, kInvalid,
                 "in the mode quarter its last dimension must be a multiple of 4");
}

Pairing pairing_of(int64_t mode) {
  if (mode == kInterleave) return Pairing::kNeighbours;
  return mode == kInterleaveHalf ? Pairing::kNeighboursToHalves : Pairing::kHalves;
}

void turn(const RotaryArgs& args) { dispatch::rotary(args); }
void turn_with_table_grads(const RotaryGradArgs& args) { dispatch::rotary_with_table_grads(args); }

// The view of a tensor with x's shape in which the rows that share a row of `table` are
// consecutive.
Tensor grouped_by_table_row(const Tensor& tensor, const Tensor& table) {
  const int missing = tensor.rank() - table.rank();
  Tensor view = tensor;
  for (int dim = missing, kept = 0; dim < tensor.rank() - 1; ++dim) {
    if (table.shape[dim - missing] == 1) continue;
    for (int at = dim; at > kept; --at) view = view.transposed(at, at - 1);
    ++kept;
  }
  return view;
}

}  // namespace

aclnnStatus aclnnRotaryPositionEmbeddingV2GetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* cosIn, const aclTensor* sinIn, int64_t mode,
    const aclTensor* rotateIn, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_rotary_mul", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "input"), cos = input(cosIn, "r1"), sin = input(sinIn, "r2");
    const Tensor rotate = optional_input(rotateIn, "rotate"), y = output(out, "out");
    check_rows(x, mode);
    require_like(y, x);
    rotate.require_dtype_of(x);
    rotate.require_shape({x.shape[-1], x.shape[-1]});

    const Tensor all_cos = broadcast(cos, x), all_sin = broadcast(sin, x);
    if (x.numel() == 0) return;

    const auto make_args = [&](auto section_of) {
      return RotaryArgs{section_of(x), section_of(all_cos), section_of(all_sin), section_of(y),
                        pairing_of(mode)};
    };
    if (!rotate) return launch_by_section(plan, mode == kQuarter, make_args, turn);
    const RotaryMatrixArgs with_matrix{make_args([](const Tensor& whole) { return Matrix(whole); }),
                                       Matrix(rotate)};
    plan.launch([with_matrix] { dispatch::rotary_by_matrix(with_matrix); });
  });
}

aclnnStatus aclnnRotaryPositionEmbeddingGetWorkspaceSize(const aclTensor* x, const aclTensor* cos,
                                                         const aclTensor* sin, int64_t mode,
                                                         aclTensor* out, uint64_t* workspaceSize,
                                                         aclOpExecutor** executor) {
  return aclnnRotaryPositionEmbeddingV2GetWorkspaceSize(x, cos, sin, mode, nullptr, out,
                                                        workspaceSize, executor);
}

aclnnStatus aclnnRotaryPositionEmbeddingGradGetWorkspaceSize(
    const aclTensor* dy, const aclTensor* cosIn, const aclTensor* sinIn, const aclTensor* xOptional,
    int64_t mode, const aclTensor* dxOut, const aclTensor* dcosOut, const aclTensor* dsinOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_rotary_mul_backward", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(dy, "grad"), cos = input(cosIn, "r1"), sin = input(sinIn, "r2");
    const Tensor x = optional_input(xOptional, "input"), grad_x = output(dxOut, "dx");
    const Tensor grad_cos = x ? output(dcosOut, "dr1") : Tensor();
    const Tensor grad_sin = x ? output(dsinOut, "dr2") : Tensor();
    check_rows(grad_y, mode);
    require_like(grad_x, grad_y);
    require_like(x, grad_y);
    const Tensor all_cos = broadcast(cos, grad_y), all_sin = broadcast(sin, grad_y);

    const auto make_args = [&](auto section_of) {
      const auto rows_of = [&](const Tensor& tensor) {
        return section_of(x ? grouped_by_table_row(tensor, cos) : tensor);
      };
      RotaryGradArgs args;
      args.x = rows_of(grad_y), args.y = rows_of(grad_x);
      args.cos = rows_of(all_cos), args.sin = rows_of(all_sin);
      args.pairing = pairing_of(mode), args.transposed = true;
      if (!x) return args;
      args.forward_x = rows_of(x);
      args.grad_cos = section_of(grad_cos), args.grad_sin = section_of(grad_sin);
      args.repeats = x.numel() / cos.numel();
      return args;
    };
    if (!x) {
      if (grad_y.numel() > 0) launch_by_section(plan, mode == kQuarter, make_args, turn);
      return;
    }

    cos.require_that(cos.rank() > 0 && cos.shape[-1] == x.shape[-1], kInvalid,
                     "to get a gradient it must have the last dimension of input, ", x.shape);
    for (const Tensor* tensor : {&sin, &grad_cos, &grad_sin}) require_like(*tensor, cos);
    if (cos.numel() > 0)
      launch_by_section(plan, mode == kQuarter, make_args, turn_with_table_grads);
  });
}

CANN_DEFINE_LAUNCH(aclnnRotaryPositionEmbedding);
CANN_DEFINE_LAUNCH(aclnnRotaryPositionEmbeddingV2);
CANN_DEFINE_LAUNCH(aclnnRotaryPositionEmbeddingGrad);
