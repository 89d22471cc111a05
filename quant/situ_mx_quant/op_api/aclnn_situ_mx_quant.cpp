#include "aclnn_situ_mx_quant.h"

#include "../op_kernel/situ_mx_quant.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnSituMxQuantGetWorkspaceSize(const aclTensor* xIn, double beta, double linearBeta,
                                             bool activateLeft, int64_t axis, int64_t dstType,
                                             char* roundModeOptional, const aclTensor* yOut,
                                             const aclTensor* yScaleOut, uint64_t* workspaceSize,
                                             aclOpExecutor** executor) {
  return plan_operator("situ_mx_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), y = output(yOut, "y"), y_scale = output(yScaleOut, "y_scale");

    x.require_dtype(k16BitFloatTypes);
    x.require_rank(1, kMaxRank - 1);
    x.require_not_empty();
    require(static_cast<float>(beta) > 0, kInvalid, "beta is ", beta, ", but it must be positive");
    require(axis == -1, kInvalid, "axis is ", axis, ", but it must be -1");

    SituMxQuantArgs args;
    args.x = Matrix(x);
    args.halves = activateLeft ? Halves::kGateFirst : Halves::kGateSecond;
    args.beta = static_cast<float>(beta);
    args.linear_beta = static_cast<float>(linearBeta);
    args.recipe = checked_mx_recipe(dstType, roundModeOptional);
    args.y = checked_row_output(args.recipe, halved_shape(x, -1, kInvalid), y, y_scale);
    plan.launch([args] { dispatch::situ_mx_quant(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnSituMxQuant);
