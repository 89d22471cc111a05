#include "aclnn_fast_gelu.h"

#include "../op_kernel/fast_gelu.h"
#include "aclnn_fast_gelu_backward.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

// Checks a tensor that must be like x, and sees it as one row.
Matrix row_like(const Tensor& tensor, const Tensor& x) {
  x.require_dtype(kFloatTypes);
  x.require_rank(0, kMaxRank);
  tensor.require_dtype_of(x);
  tensor.require_shape(x.shape);
  return Matrix::single_row(tensor);
}

}  // namespace

aclnnStatus aclnnFastGeluGetWorkspaceSize(const aclTensor* self, aclTensor* out,
                                          uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_fast_gelu", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(self, "self"), y = output(out, "out");
    const FastGeluArgs args{row_like(x, x), row_like(y, x)};
    plan.launch([args] { dispatch::fast_gelu(args); });
  });
}

aclnnStatus aclnnFastGeluBackwardGetWorkspaceSize(const aclTensor* gradOutput,
                                                  const aclTensor* self, aclTensor* gradInput,
                                                  uint64_t* workspaceSize,
                                                  aclOpExecutor** executor) {
  return plan_operator("npu_fast_gelu_backward", workspaceSize, executor, [&](Plan& plan) {
    const Tensor grad_y = input(gradOutput, "grad"), x = input(self, "self");
    const Tensor grad_x = output(gradInput, "grad_input");
    const FastGeluGradArgs args{row_like(grad_y, x), row_like(x, x), row_like(grad_x, x)};
    plan.launch([args] { dispatch::fast_gelu_grad(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnFastGelu);
CANN_DEFINE_LAUNCH(aclnnFastGeluBackward);
