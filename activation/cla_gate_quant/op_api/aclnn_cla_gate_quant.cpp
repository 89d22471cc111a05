#include "aclnn_cla_gate_quant.h"

#include "../op_kernel/cla_gate_quant.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnClaGateQuantGetWorkspaceSize(
    const aclTensor* globalAttn, const aclTensor* localAttn, const aclTensor* globalGateLogits,
    const aclTensor* localGateLogits, const char* roundMode, int64_t scaleAlg, int64_t dstType,
    const char* inputAttnLayout, bool dualAxisFlag, const aclTensor* rowDataOut,
    const aclTensor* rowScaleOut, const aclTensor* colDataOut, const aclTensor* colScaleOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("cla_gate_quant", workspaceSize, executor, [&](Plan& plan) {
    constexpr int64_t kMaxHeads = 128;
    const auto inputs =
        ClaGateInputs::read(globalAttn, localAttn, globalGateLogits, localGateLogits);
    const Tensor row_data = output(rowDataOut, "row_data"),
                 row_scale = output(rowScaleOut, "row_scale");
    const auto column_output = dualAxisFlag ? output : optional_output;
    const Tensor col_data = column_output(colDataOut, "col_data");
    const Tensor col_scale = column_output(colScaleOut, "col_scale");

    inputs.check(inputAttnLayout);
    const Shape& shape = inputs.shape();
    inputs.attention[0].require_that(shape[1] >= 1 && shape[1] <= kMaxHeads, kInvalid,
                                     "it must have 1 to ", kMaxHeads, " heads");
    require(dualAxisFlag || !(col_data || col_scale), kInvalid,
            "col_data and col_scale must be null without dual_axis_flag");
    require(scaleAlg == 0 || scaleAlg == 1, kInvalid, "scale_alg is ", scaleAlg,
            ", but it must be 0 or 1");

    ClaGateQuantArgs args;
    args.blend = checked_fused_args(checked_mx_recipe(dstType, roundMode, scaleAlg),
                                    inputs.attention[0].dtype, {shape[0], shape[1] * shape[2]},
                                    row_data, row_scale, col_data, col_scale);
    args.head_size = shape[2];
    for (int b = 0; b < kClaBranches; ++b) {
      args.attention[b] = Matrix(inputs.attention[b], 1);
      args.logits[b] = Matrix(inputs.logits[b]);
    }
    if (shape[0] > 0) plan.launch([args] { dispatch::cla_gate_quant(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnClaGateQuant);
