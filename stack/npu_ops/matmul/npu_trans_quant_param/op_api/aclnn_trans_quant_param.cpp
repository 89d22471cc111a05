#include "../op_kernel/pack_scales.h"
#include "aclnn_trans_quant_param_v2.h"
#include "aclnn_trans_quant_param_v3.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnTransQuantParamV3GetWorkspaceSize(const aclTensor* scale, const aclTensor* offset,
                                                   int64_t roundMode, const aclTensor* out,
                                                   uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return plan_operator("npu_trans_quant_param", workspaceSize, executor, [&](Plan& plan) {
    const Tensor scales = input(scale, "scale");
    const Tensor y = output(out, "out");
    const Tensor offsets = optional_input(offset, "offset");
    require(roundMode == 0 || roundMode == 1, kInvalid, "round_mode is ", roundMode,
            ", but it must be 0 or 1");
    for (const Tensor* tensor : {&scales, &offsets}) {
      tensor->require_dtype({ACL_FLOAT});
      tensor->require_rank(1, 2);
      tensor->require_not_empty();
    }
    const bool offsets_widen = offsets.rank() == 1 && scales.shape == Shape{1};
    const Shape shape = offsets_widen ? offsets.shape : scales.shape;
    offsets.require_that(
        offsets.numel() == 1 || offsets.shape == shape || offsets.shape == shape.from(-1), kInvalid,
        "it must be [1], or match scale, ", scales.shape);
    y.require_dtype({ACL_INT64, ACL_UINT64});
    y.require_shape(shape);
    const PackScalesArgs args{Matrix::single_row(scales.expanded(shape)),
                              Matrix::single_row(offsets.expanded(shape)), Matrix::single_row(y),
                              roundMode == 1};
    plan.launch([args] { dispatch::pack_scales(args); });
  });
}

aclnnStatus aclnnTransQuantParamV2GetWorkspaceSize(const aclTensor* scale, const aclTensor* offset,
                                                   const aclTensor* out, uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return aclnnTransQuantParamV3GetWorkspaceSize(scale, offset, 0, out, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnTransQuantParamV2);
CANN_DEFINE_LAUNCH(aclnnTransQuantParamV3);
