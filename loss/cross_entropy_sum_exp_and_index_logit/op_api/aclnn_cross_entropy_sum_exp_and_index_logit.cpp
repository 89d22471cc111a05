#include "aclnn_cross_entropy_sum_exp_and_index_logit.h"

#include "kernels/sum_exp_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnCrossEntropySumExpAndIndexLogitGetWorkspaceSize(
    const aclTensor* vocabParallelLogits, const aclTensor* targetIn,
    const aclTensor* globalLogitsMax, int64_t vocabStartIndex, int64_t vocabEndIndex,
    const aclTensor* predictedLogitsOut, const aclTensor* sumExpLogitsOut,
    const aclTensor* expLogitsOut, const aclTensor* targetOffsetOut, const aclTensor* targetMaskOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  const char* op = "cross_entropy_sum_exp_and_index_logit";
  return plan_operator(op, workspaceSize, executor, [&](Plan& plan) {
    const Tensor logits = input(vocabParallelLogits, "vocab_parallel_logits");
    const Tensor target = input(targetIn, "target");
    const Tensor maximum = input(globalLogitsMax, "global_logits_max");
    const Tensor predicted = output(predictedLogitsOut, "predicted_logits");
    const Tensor sum_exp = output(sumExpLogitsOut, "sum_exp_logits");
    const Tensor exp_logits = output(expLogitsOut, "exp_logits");
    const Tensor target_offset = output(targetOffsetOut, "target_offset");
    const Tensor target_mask = output(targetMaskOut, "target_mask");

    SumExpArgs args = checked_sum_exp_args(logits, target, maximum, vocabStartIndex, vocabEndIndex,
                                           predicted, sum_exp, target_offset, target_mask);
    exp_logits.require_dtype({ACL_FLOAT});
    exp_logits.require_shape(logits.shape);
    args.exp_logits = Matrix(exp_logits);
    plan.launch([args] { dispatch::sum_exp_and_index_logit(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnCrossEntropySumExpAndIndexLogit);
