#include "aclnn_apply_top_k_top_p.h"

#include "../op_kernel/top_k_top_p.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnApplyTopKTopPGetWorkspaceSize(const aclTensor* logitsIn, const aclTensor* pIn,
                                               const aclTensor* kIn, aclTensor* out,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_top_k_top_p", workspaceSize, executor, [&](Plan& plan) {
    const Tensor logits = input(logitsIn, "logits"), y = output(out, "out");
    const Tensor p = optional_input(pIn, "p"), k = optional_input(kIn, "k");
    require(p || k, kNullArgument, "p and k are both absent, but one is required");
    logits.require_dtype(kFloatTypes);
    logits.require_rank(2, 2);
    p.require_dtype_of(logits);
    k.require_dtype({ACL_INT32});
    for (const Tensor* limit : {&p, &k}) limit->require_shape({logits.shape[0]});
    y.require_dtype_of(logits);
    y.require_shape(logits.shape);
    if (logits.numel() == 0) return;

    const TopKTopPArgs args{Matrix(logits), Matrix::single_column(p), Matrix::single_column(k),
                            Matrix(y)};
    plan.launch([args] { dispatch::top_k_top_p(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnApplyTopKTopP);
