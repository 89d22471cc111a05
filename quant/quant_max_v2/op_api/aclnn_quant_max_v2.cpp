#include "aclnn_quant_max_v2.h"

#include "../op_kernel/quant_max.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxGroups = 384;
constexpr float kLargestHiFloat8 = 32768;

// Gives the value that a group's peak is mapped to.
float checked_top(int64_t dst_type, const char* round_mode, float dst_type_max) {
  const bool hifloat8 = dst_type == ACL_HIFLOAT8;
  require(hifloat8 || is_fp8(dst_type), kInvalid, "dst_type is ", TypeName{dst_type},
          ", but it must be hifloat8 or an FP8 type");
  const char* wanted = hifloat8 ? "round" : "rint";
  const std::string_view mode = round_mode ? round_mode : wanted;
  require(!(hifloat8 && mode == "hybrid"), kInvalid,
          "round_mode 'hybrid' is not implemented; use 'round'");
  require(mode == wanted, kInvalid, "round_mode is '", round_mode, "', but for ",
          TypeName{dst_type}, " it must be '", wanted, "'");
  require(dst_type_max >= 0 && dst_type_max <= kLargestHiFloat8, kInvalid, "dst_type_max is ",
          dst_type_max, ", but it must be from 0 to 32768");
  return hifloat8 ? dst_type_max : minifloat_format(static_cast<aclDataType>(dst_type)).largest;
}

}  // namespace

aclnnStatus aclnnQuantMaxV2GetWorkspaceSize(const aclTensor* xIn, const aclTensor* xScaleOptional,
                                            const aclTensor* groupListOptional,
                                            const char* roundMode, int64_t dstType,
                                            float dstTypeMax, const aclTensor* yOut,
                                            const aclTensor* amaxOut,
                                            const aclTensor* yScaleOutOptional,
                                            uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("quant_max", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), y = output(yOut, "y"), amax = output(amaxOut, "amax");
    const Tensor scale = optional_input(xScaleOptional, "scale");
    const Tensor group_list = optional_input(groupListOptional, "group_list");
    const Tensor y_scale = optional_output(yScaleOutOptional, "y_scale");

    require_a5("a cast to an 8-bit float");
    x.require_dtype(kFloatTypes);
    x.require_rank(2, kMaxRank);
    group_list.require_dtype({ACL_INT64});
    group_list.require_rank(1, 1);
    const int64_t groups = group_list ? group_list.numel() : 1;
    group_list.require_that(groups >= 1 && groups <= kMaxGroups, kInvalid, "it must have 1 to ",
                            kMaxGroups, " elements");
    require(!scale != !y_scale, kInvalid, "y_scale must be null with scale, and given without it");
    scale.require_dtype({ACL_FLOAT});
    y_scale.require_dtype({ACL_FLOAT});
    amax.require_dtype_of(x);
    for (const Tensor* tensor : {&scale, &y_scale, &amax}) tensor->require_shape({groups});

    QuantMaxArgs args;
    args.top = checked_top(dstType, roundMode, dstTypeMax);
    y.require_dtype({static_cast<aclDataType>(dstType)});
    y.require_shape(x.shape);
    args.x = Matrix::single_row(x);
    args.y = Matrix::single_row(y);
    args.rows = x.shape[0];
    args.group_ends = Matrix::single_column(group_list);
    args.scale = Matrix::single_column(scale);
    args.y_scale = Matrix::single_column(y_scale);
    args.amax = Matrix::single_column(amax);
    plan.launch([args] { dispatch::quant_max(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnQuantMaxV2);
