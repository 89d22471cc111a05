#include "aclnn_scaled_masked_softmax.h"

#include "../op_kernel/masked_softmax.h"
#include "aclnn_scaled_masked_softmax_backward.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxLength = 4096;

Matrix rows_like(const Tensor& tensor, const Tensor& scores) {
  tensor.require_dtype_of(scores);
  tensor.require_shape(scores.shape);
  return Matrix(tensor);
}

MaskedSoftmaxArgs checked_args(const Tensor& scores, const Tensor& mask, double scale,
                               bool fixed_triu_mask, const Tensor& result) {
  require(!fixed_triu_mask, kInvalid, "fixed_triu_mask is True, but it must be False");
  scores.require_dtype(kFloatTypes);
  scores.require_rank(4, 4);
  scores.require_that(scores.shape[3] <= kMaxLength, kInvalid,
                      "its last dimension must be at most ", kMaxLength);
  for (const int64_t length : scores.shape.from(2)) {
    scores.require_that(
        is_a5() || (length > 0 && length % 32 == 0 && length <= kMaxLength), kInvalid, "on ",
        soc_name(), " its last two dimensions must be multiples of 32, from 32 to ", kMaxLength);
  }
  mask.require_dtype({ACL_BOOL});
  mask.require_rank(4, 4);
  Shape expected = scores.shape;
  for (const int dim : {0, 1}) {
    if (mask.shape[dim] == 1) expected[dim] = 1;
  }
  mask.require_shape(expected);
  return {Matrix(scores), Matrix(mask.expanded(scores.shape)), rows_like(result, scores),
          static_cast<float>(scale)};
}

}  // namespace

aclnnStatus aclnnScaledMaskedSoftmaxGetWorkspaceSize(const aclTensor* x, const aclTensor* mask,
                                                     double scale, bool fixTriuMask, aclTensor* y,
                                                     uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  return plan_operator("npu_scaled_masked_softmax", workspaceSize, executor, [&](Plan& plan) {
    const Tensor scores = input(x, "x"), hidden = input(mask, "mask"), result = output(y, "y");
    const MaskedSoftmaxArgs args = checked_args(scores, hidden, scale, fixTriuMask, result);
    if (scores.numel() > 0) plan.launch([args] { dispatch::masked_softmax(args); });
  });
}

aclnnStatus aclnnScaledMaskedSoftmaxBackwardGetWorkspaceSize(
    const aclTensor* gradOutput, const aclTensor* y, const aclTensor* mask, double scale,
    bool fixTriuMask, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  const char* name = "npu_scaled_masked_softmax_backward";
  return plan_operator(name, workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(gradOutput, "y_grad"), weights = input(y, "y");
    const Tensor hidden = input(mask, "mask"), result = output(out, "out");
    const MaskedSoftmaxGradArgs args{checked_args(weights, hidden, scale, fixTriuMask, result),
                                     rows_like(grad_y, weights)};
    if (weights.numel() > 0) plan.launch([args] { dispatch::masked_softmax_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnScaledMaskedSoftmax);
CANN_DEFINE_LAUNCH(aclnnScaledMaskedSoftmaxBackward);
