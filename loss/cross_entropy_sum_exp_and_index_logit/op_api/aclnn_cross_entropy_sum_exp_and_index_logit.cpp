#include "aclnn_cross_entropy_sum_exp_and_index_logit.h"

#include "../op_kernel/sum_exp.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxRows = 32768, kMinVocabulary = 16, kMaxVocabulary = 204800;
constexpr int64_t kRowAlignment = 32;  // Bytes.

void check_logits(const Tensor& logits, int64_t start, int64_t end) {
  logits.require_dtype({ACL_FLOAT, ACL_BF16});
  logits.require_rank(2, 3);
  const int64_t rows = logits.shape.before(-1).numel(), width = logits.shape[-1];
  logits.require_that(rows >= 1 && rows <= kMaxRows, kInvalid, "it must have 1 to ", kMaxRows,
                      " rows");
  const int64_t multiple = kRowAlignment / logits.element_size();
  logits.require_that(width >= kMinVocabulary && width <= kMaxVocabulary && width % multiple == 0,
                      kInvalid, "its last dimension must be a multiple of ", multiple, " from ",
                      kMinVocabulary, " to ", kMaxVocabulary);
  int64_t span;
  require(!__builtin_sub_overflow(end, start, &span) && span == width, kInvalid,
          "vocab_start_index is ", start, " and vocab_end_index is ", end, ", but they must be ",
          width, " apart, the last dimension of ", logits.name);
}

}  // namespace

aclnnStatus aclnnCrossEntropySumExpAndIndexLogitGetWorkspaceSize(
    const aclTensor* vocabParallelLogits, const aclTensor* targetIn,
    const aclTensor* globalLogitsMax, int64_t vocabStartIndex, int64_t vocabEndIndex,
    const aclTensor* predictedLogitsOut, const aclTensor* sumExpLogitsOut,
    const aclTensor* expLogitsOut, const aclTensor* targetOffsetOut, const aclTensor* targetMaskOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  const char* op = "cross_entropy_sum_exp_and_index_logit";
  return plan_operator(op, workspaceSize, executor, [&](Plan& plan) {
    require_a5("this operator");
    const Tensor logits = input(vocabParallelLogits, "vocab_parallel_logits");
    const Tensor target = input(targetIn, "target");
    const Tensor maximum = input(globalLogitsMax, "global_logits_max");
    const Tensor predicted = output(predictedLogitsOut, "predicted_logits");
    const Tensor sum_exp = output(sumExpLogitsOut, "sum_exp_logits");
    const Tensor exp_logits = output(expLogitsOut, "exp_logits");
    const Tensor target_offset = output(targetOffsetOut, "target_offset");
    const Tensor target_mask = output(targetMaskOut, "target_mask");

    check_logits(logits, vocabStartIndex, vocabEndIndex);
    exp_logits.require_dtype({ACL_FLOAT});
    exp_logits.require_shape(logits.shape);
    const auto one_for_each_row = [&](const Tensor& tensor, aclDataType dtype) {
      tensor.require_dtype({dtype});
      tensor.require_numel(logits.shape.before(-1).numel());
      return Matrix::single_column(tensor);
    };

    SumExpArgs args;
    args.logits = Matrix(logits);
    args.exp_logits = Matrix(exp_logits);
    args.target = one_for_each_row(target, ACL_INT32);
    args.maximum = one_for_each_row(maximum, logits.dtype);
    args.predicted = one_for_each_row(predicted, ACL_FLOAT);
    args.sum_exp = one_for_each_row(sum_exp, ACL_FLOAT);
    args.target_offset = one_for_each_row(target_offset, ACL_INT32);
    args.target_mask = one_for_each_row(target_mask, ACL_INT32);
    args.vocab_start = vocabStartIndex;
    plan.launch([args] { dispatch::sum_exp_and_index_logit(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnCrossEntropySumExpAndIndexLogit);
