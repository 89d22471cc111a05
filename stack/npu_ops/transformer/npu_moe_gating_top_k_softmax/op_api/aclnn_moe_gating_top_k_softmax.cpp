#include "aclnn_moe_gating_top_k_softmax.h"

#include "kernels/gating.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxK = 1024;

// A finished token gets the expert after the last, which routing skips.
void label_choices(const GatingArgs& args, const Matrix& finished, const Matrix& row_idx) {
  const int64_t tokens = args.experts.rows();
  for (int64_t t = 0; t < tokens; ++t) {
    const bool is_finished = finished && finished.at<uint8_t>(t) != 0;
    for (int64_t j = 0; j < args.experts.columns(); ++j) {
      row_idx.at<int32_t>(t, j) = j * tokens + t;
      if (is_finished) args.experts.at<int32_t>(t, j) = args.logits.columns();
    }
  }
}

}  // namespace

aclnnStatus aclnnMoeGatingTopKSoftmaxGetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* finishedOptional, int64_t k, const aclTensor* yOut,
    const aclTensor* expertIdxOut, const aclTensor* rowIdxOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_operator("npu_moe_gating_top_k_softmax", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), finished = optional_input(finishedOptional, "finished");
    const Tensor y = output(yOut, "y"), experts = output(expertIdxOut, "expert_idx");
    const Tensor row_idx = output(rowIdxOut, "row_idx");
    x.require_rank(2, 3);
    const GatingArgs args = checked_gating_args(x, k, y, experts);
    require(k <= kMaxK, kInvalid, "k is ", k, ", but it must be at most ", kMaxK);
    finished.require_dtype({ACL_BOOL});
    finished.require_shape(x.shape.before(-1));
    row_idx.require_dtype({ACL_INT32});
    row_idx.require_shape(y.shape);
    row_idx.require_that(row_idx.numel() <= INT32_MAX, kInvalid,
                         "an int32 must count its elements");

    plan.launch([args, flags = Matrix::single_column(finished), rows = Matrix(row_idx)] {
      dispatch::choose_experts(args);
      label_choices(args, flags, rows);
    });
  });
}

CANN_DEFINE_LAUNCH(aclnnMoeGatingTopKSoftmax);
