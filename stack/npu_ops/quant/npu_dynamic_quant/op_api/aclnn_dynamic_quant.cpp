#include "aclnn_dynamic_quant.h"

#include "../op_kernel/dynamic_quant.h"
#include "aclnn_dynamic_quant_v2.h"
#include "aclnn_dynamic_quant_v3.h"
#include "aclnn_dynamic_quant_v4.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr float kLargestHiFloat8 = 32768;

ScalePer checked_mode(const char* quant_mode) {
  const std::string_view name = quant_mode ? quant_mode : "pertoken";
  if (name == "pertoken") return ScalePer::kToken;
  if (name == "pertensor") return ScalePer::kTensor;
  require(name == "perchannel", kInvalid, "quant_mode is '", quant_mode,
          "', but it must be 'pertoken', 'pertensor' or 'perchannel'");
  return ScalePer::kChannel;
}

void plan_codes(const Tensor& x, const Tensor& y, int64_t dst_type, float dst_type_max,
                DynamicQuantArgs& args) {
  const bool int4 = dst_type == ACL_INT4 || dst_type == ACL_INT32;
  const bool eight_bit_float = is_fp8(dst_type) || dst_type == ACL_HIFLOAT8;
  require(int4 || eight_bit_float || dst_type == ACL_INT8, kInvalid, "dst_type is ",
          TypeName{dst_type}, ", but it must be int8, int4, an FP8 type or hifloat8");
  if (eight_bit_float) require_a5("a dst_type of FP8 or hifloat8");
  require(dst_type_max >= 0 && dst_type_max <= kLargestHiFloat8, kInvalid, "dst_type_max is ",
          dst_type_max, ", but it must be from 0 to 32768");
  const int64_t per_element = dst_type == ACL_INT32 ? 8 : 1;
  x.require_that(x.shape[-1] % per_element == 0, kInvalid,
                 "for int4 its last dimension must be a multiple of 8");
  y.require_dtype({static_cast<aclDataType>(dst_type)});
  y.require_shape(x.shape.with(-1, x.shape[-1] / per_element));

  args.y = Matrix(packed_rows(y));
  args.dtype = int4 ? ACL_INT4 : y.dtype;
  args.largest = int4 ? 7 : 127;
  if (is_fp8(dst_type)) args.largest = minifloat_format(y.dtype).largest;
  if (dst_type == ACL_HIFLOAT8) args.largest = dst_type_max > 0 ? dst_type_max : kLargestHiFloat8;
  args.least = eight_bit_float ? -args.largest : -args.largest - 1;
}

void plan_scales(const Tensor& x, const Tensor& smooth, const Tensor& group_index,
                 const Tensor& scale, DynamicQuantArgs& args) {
  smooth.require_dtype_of(x);
  scale.require_dtype({ACL_FLOAT});
  require(!group_index || (smooth && args.mode == ScalePer::kToken), kInvalid,
          "group_index needs smooth_scales and quant_mode 'pertoken'");
  if (args.mode == ScalePer::kChannel) {
    smooth.require_shape({x.shape[-2]});
    scale.require_shape(x.shape.before(-2) + x.shape.from(-1));
    args.smooth_scales = Matrix::single_column(smooth);
    args.scale = Matrix(scale);
    return;
  }
  group_index.require_dtype({ACL_INT32});
  group_index.require_rank(1, 1);
  group_index.require_not_empty();
  smooth.require_shape(group_index.shape + x.shape.from(-1));
  scale.require_shape(args.mode == ScalePer::kToken ? x.shape.before(-1) : Shape{1});
  args.smooth_scales = Matrix(smooth);
  args.group_ends = Matrix::single_column(group_index);
  args.scale = Matrix::single_column(scale);
}

}  // namespace

aclnnStatus aclnnDynamicQuantV4GetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* smoothScalesOptional,
    const aclTensor* groupIndexOptional, int64_t dstType, bool isSymmetrical, const char* quantMode,
    float dstTypeMax, const aclTensor* yOut, const aclTensor* scaleOut, const aclTensor* offsetOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_dynamic_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "input"), y = output(yOut, "y"), scale = output(scaleOut, "scale");
    const Tensor smooth = optional_input(smoothScalesOptional, "smooth_scales");
    const Tensor group_index = optional_input(groupIndexOptional, "group_index");
    const Tensor offset = optional_output(offsetOut, "offset");

    require(isSymmetrical == !offset, kInvalid, "isSymmetrical is ",
            isSymmetrical ? "true, so offset must be null" : "false, so offset must not be null");
    x.require_dtype(k16BitFloatTypes);
    x.require_rank(2, kMaxRank);
    DynamicQuantArgs args;
    args.mode = checked_mode(quantMode);
    args.x = Matrix(x);
    args.batch_rows = x.shape[-2];
    plan_codes(x, y, dstType, dstTypeMax, args);
    plan_scales(x, smooth, group_index, scale, args);
    offset.require_dtype({ACL_FLOAT});
    offset.require_shape(scale.shape);
    args.offset = args.mode == ScalePer::kChannel ? Matrix(offset) : Matrix::single_column(offset);
    plan.launch([args] { dispatch::dynamic_quant(args); });
  });
}

aclnnStatus aclnnDynamicQuantV3GetWorkspaceSize(
    const aclTensor* x, const aclTensor* smoothScalesOptional, const aclTensor* groupIndexOptional,
    int64_t dstType, bool isSymmetrical, const char* quantMode, const aclTensor* yOut,
    const aclTensor* scaleOut, const aclTensor* offsetOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return aclnnDynamicQuantV4GetWorkspaceSize(x, smoothScalesOptional, groupIndexOptional, dstType,
                                             isSymmetrical, quantMode, 0, yOut, scaleOut, offsetOut,
                                             workspaceSize, executor);
}

aclnnStatus aclnnDynamicQuantV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* smoothScalesOptional, const aclTensor* groupIndexOptional,
    int64_t dstType, const aclTensor* yOut, const aclTensor* scaleOut, const aclTensor* offsetOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnDynamicQuantV3GetWorkspaceSize(x, smoothScalesOptional, groupIndexOptional, dstType,
                                             offsetOut == nullptr, nullptr, yOut, scaleOut,
                                             offsetOut, workspaceSize, executor);
}

aclnnStatus aclnnDynamicQuantGetWorkspaceSize(const aclTensor* x,
                                              const aclTensor* smoothScalesOptional,
                                              const aclTensor* yOut, const aclTensor* scaleOut,
                                              uint64_t* workspaceSize, aclOpExecutor** executor) {
  aclDataType dtype = ACL_INT8;  // The next call reports a yOut that this one cannot read.
  if (yOut != nullptr) aclGetDataType(yOut, &dtype);
  return aclnnDynamicQuantV2GetWorkspaceSize(x, smoothScalesOptional, nullptr, dtype, yOut,
                                             scaleOut, nullptr, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnDynamicQuant);
CANN_DEFINE_LAUNCH(aclnnDynamicQuantV2);
CANN_DEFINE_LAUNCH(aclnnDynamicQuantV3);
CANN_DEFINE_LAUNCH(aclnnDynamicQuantV4);
