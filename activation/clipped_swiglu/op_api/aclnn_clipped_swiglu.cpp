#include "aclnn_clipped_swiglu.h"

#include "aclnn_clipped_swiglu_v2.h"
#include "kernels/clipped_swiglu.h"
#include "kernels/gated_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxGroups = 8192;

}  // namespace

aclnnStatus aclnnClippedSwigluV2GetWorkspaceSize(const aclTensor* xIn,
                                                 const aclTensor* groupIndexOptional, int64_t dim,
                                                 double alpha, double limit, double bias,
                                                 bool interleaved, int64_t clampMode,
                                                 const aclTensor* out, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return plan_operator("clipped_swiglu", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), y = output(out, "out");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");

    auto args = checked_gated_args<ClippedSwigluArgs>(x, y, dim);
    group_index.require_dtype({ACL_INT64});
    group_index.require_rank(1, 1);
    require(clampMode == 0 || clampMode == 1, kInvalid, "clamp_mode is ", clampMode,
            ", but it must be 0 or 1");
    require_row_counts(group_index, x, kTilingError);
    group_index.require_that(group_index.numel() <= kMaxGroups, kTilingError,
                             "it must have at most ", kMaxGroups, " elements");

    args.counts = Matrix::single_column(group_index);
    args.halves = interleaved ? Halves::kInterleaved : Halves::kGateFirst;
    args.limit = positive_limit(limit, kTilingError);
    args.clamp_after_activation = clampMode == 1;
    args.alpha = static_cast<float>(alpha);
    args.bias = static_cast<float>(bias);
    plan.launch([args] { dispatch::clipped_swiglu(args); });
  });
}

aclnnStatus aclnnClippedSwigluGetWorkspaceSize(const aclTensor* x,
                                               const aclTensor* groupIndexOptional, int64_t dim,
                                               double alpha, double limit, double bias,
                                               bool interleaved, const aclTensor* out,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnClippedSwigluV2GetWorkspaceSize(x, groupIndexOptional, dim, alpha, limit, bias,
                                              interleaved, 0, out, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnClippedSwigluV2);
CANN_DEFINE_LAUNCH(aclnnClippedSwiglu);
