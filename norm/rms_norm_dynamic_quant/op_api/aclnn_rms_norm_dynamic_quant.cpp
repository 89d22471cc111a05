#include "aclnn_rms_norm_dynamic_quant.h"

#include "../op_kernel/rms_norm_dynamic_quant.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnRmsNormDynamicQuantGetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* gammaIn, const aclTensor* smoothScalesOptional,
    const aclTensor* betaOptional, double epsilon, int64_t dstType, const aclTensor* yOut,
    const aclTensor* scaleOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("rms_norm_dynamic_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), gamma = input(gammaIn, "gamma");
    const Tensor y = output(yOut, "y"), scale = output(scaleOut, "scale");
    const Tensor smooth_scales = optional_input(smoothScalesOptional, "smooth_scales");
    const Tensor beta = optional_input(betaOptional, "beta");

    x.require_dtype(k16BitFloatTypes);
    x.require_rank(2, kMaxRank);
    x.require_not_empty();
    for (const Tensor* vector : {&gamma, &smooth_scales, &beta}) {
      vector->require_dtype_of(x);
      vector->require_shape({x.shape[-1]});
    }
    require(static_cast<float>(epsilon) > 0, kInvalid, "epsilon is ", epsilon,
            ", but as a float32 it must be above 0");
    require(dstType == ACL_INT8, kInvalid, "dst_type is ", dstType, ", but it must be 2, for int8");
    y.require_dtype({ACL_INT8});
    y.require_shape(x.shape);
    scale.require_dtype({ACL_FLOAT});
    scale.require_shape(x.shape.before(-1));

    const RmsNormQuantArgs args{Matrix(x),
                                Matrix(y),
                                Matrix(gamma),
                                Matrix(beta),
                                Matrix(smooth_scales),
                                Matrix::single_column(scale),
                                static_cast<float>(epsilon)};
    plan.launch([args] { dispatch::rms_norm_dynamic_quant(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnRmsNormDynamicQuant);
