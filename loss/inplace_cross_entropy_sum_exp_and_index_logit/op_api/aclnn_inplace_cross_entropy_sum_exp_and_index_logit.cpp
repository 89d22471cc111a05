#include "aclnn_inplace_cross_entropy_sum_exp_and_index_logit.h"

#include <cstdlib>

#include "kernels/sum_exp_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

// Whether each dimension steps over all that the finer ones span.
bool has_separate_elements(const Tensor& tensor) {
  for (int dim = 0; dim < tensor.rank(); ++dim) {
    const int64_t stride = std::abs(tensor.strides[dim]);
    int64_t span = 0;
    for (int other = 0; other < tensor.rank(); ++other) {
      const int64_t step = std::abs(tensor.strides[other]);
      if (other != dim && step <= stride) span += step * (tensor.shape[other] - 1);
    }
    if (tensor.shape[dim] > 1 && stride <= span) return false;
  }
  return true;
}

}  // namespace

aclnnStatus aclnnInplaceCrossEntropySumExpAndIndexLogitGetWorkspaceSize(
    aclTensor* vocabParallelLogits, const aclTensor* targetIn, const aclTensor* globalLogitsMax,
    int64_t vocabStartIndex, int64_t vocabEndIndex, const aclTensor* predictedLogits,
    const aclTensor* sumExpLogits, const aclTensor* targetOffset, const aclTensor* targetMask,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  const char* op = "inplace_cross_entropy_sum_exp_and_index_logit";
  return plan_operator(op, workspaceSize, executor, [&](Plan& plan) {
    const Tensor logits = output(vocabParallelLogits, "vocab_parallel_logits");
    const Tensor target = input(targetIn, "target");
    const Tensor maximum = input(globalLogitsMax, "global_logits_max");
    const Tensor predicted = output(predictedLogits, "predicted_logits");
    const Tensor sum_exp = output(sumExpLogits, "sum_exp_logits");
    const Tensor target_offset = output(targetOffset, "target_offset");
    const Tensor target_mask = output(targetMask, "target_mask");

    SumExpArgs args = checked_sum_exp_args(logits, target, maximum, vocabStartIndex, vocabEndIndex,
                                           predicted, sum_exp, target_offset, target_mask);
    require(has_separate_elements(logits), kInvalid, logits.name, " has shape ", logits.shape,
            " and strides ", logits.strides, ", but its rows must not overlap");
    args.exp_logits = args.logits;
    plan.launch([args] { dispatch::sum_exp_and_index_logit(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnInplaceCrossEntropySumExpAndIndexLogit);
