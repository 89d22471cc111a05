#include "aclnn_add_rms_norm_dynamic_mx_quant.h"

#include "../op_kernel/add_rms_norm_mx_quant.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnAddRmsNormDynamicMxQuantV2GetWorkspaceSize(
    const aclTensor* x1In, const aclTensor* x2In, const aclTensor* gammaIn, const aclTensor* betaIn,
    const aclTensor* x3Optional, double epsilon, int64_t scaleAlg, char* roundMode, int64_t dstType,
    bool outputRstd, aclTensor* yOut, aclTensor* xOut, aclTensor* mxscaleOut, aclTensor* rstdOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("add_rms_norm_dynamic_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x1 = input(x1In, "x1"), x2 = input(x2In, "x2"), gamma = input(gammaIn, "gamma");
    const Tensor beta = optional_input(betaIn, "beta"), x3 = optional_input(x3Optional, "x3");
    const Tensor y = output(yOut, "y"), sum = output(xOut, "x"),
                 scales = output(mxscaleOut, "mxscale");
    const Tensor rstd = (outputRstd ? output : optional_output)(rstdOut, "rstd");

    x1.require_dtype(k16BitFloatTypes);
    x1.require_rank(1, kMaxRank - 1);
    for (const Tensor* tensor : {&x2, &x3, &sum}) {
      tensor->require_dtype_of(x1);
      tensor->require_shape(x1.shape);
    }
    gamma.require_dtype({x1.dtype, ACL_FLOAT});
    gamma.require_shape(x1.shape.from(-1));
    beta.require_dtype_of(gamma);
    beta.require_shape(gamma.shape);
    if (outputRstd) {
      rstd.require_dtype({ACL_FLOAT});
      rstd.require_shape(x1.shape.with(-1, 1));
    }
    require(scaleAlg == 0 || scaleAlg == 1, kInvalid, "scale_alg is ", scaleAlg,
            ", but it must be 0 or 1");

    AddRmsNormMxQuantArgs args;
    args.recipe = checked_mx_recipe(dstType, roundMode, scaleAlg);
    args.y = checked_row_output(args.recipe, x1.shape, y, scales);
    args.x1 = Matrix(x1);
    args.x2 = Matrix(x2);
    args.x3 = Matrix(x3);
    args.sum = Matrix(sum);
    args.gamma = Matrix(gamma);
    args.beta = Matrix(beta);
    args.epsilon = static_cast<float>(epsilon);
    Matrix unwanted_rstd;
    if (rstd.dtype == ACL_FLOAT)
      (outputRstd ? args.rstd : unwanted_rstd) = Matrix::single_column(rstd);
    plan.launch([args, unwanted_rstd] {
      dispatch::add_rms_norm_mx_quant(args);
      leave_undefined(unwanted_rstd, 0);
    });
  });
}

aclnnStatus aclnnAddRmsNormDynamicMxQuantGetWorkspaceSize(
    const aclTensor* x1, const aclTensor* x2, const aclTensor* gamma, const aclTensor* beta,
    double epsilon, int64_t scaleAlg, char* roundMode, int64_t dstType, bool outputRstd,
    aclTensor* yOut, aclTensor* xOut, aclTensor* mxscaleOut, aclTensor* rstdOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnAddRmsNormDynamicMxQuantV2GetWorkspaceSize(
      x1, x2, gamma, beta, nullptr, epsilon, scaleAlg, roundMode, dstType, outputRstd, yOut, xOut,
      mxscaleOut, rstdOut, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnAddRmsNormDynamicMxQuant);
CANN_DEFINE_LAUNCH(aclnnAddRmsNormDynamicMxQuantV2);
