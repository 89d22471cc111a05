#include "aclnn_dynamic_block_quant.h"

#include <string_view>

#include "../op_kernel/block_quant.h"
#include "aclnn_dynamic_block_quant_v2.h"
#include "common/minifloat_format.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr float kLargestHiFloat8 = 32768;

// The value that a block's peak becomes.
float checked_largest(int64_t dst_type, const char* round_mode, double chosen) {
  const TypeName type{dst_type};
  const bool is_hifloat8 = dst_type == ACL_HIFLOAT8;
  require(dst_type == ACL_INT8 || is_fp8(dst_type) || is_hifloat8, kInvalid, "dst_type is ", type,
          ", but it must be int8, FP8 or HiFloat8");
  if (dst_type != ACL_INT8) require_a5("a result of FP8 or HiFloat8");
  const char *mode = round_mode ? round_mode : "rint", *expected = is_hifloat8 ? "round" : "rint";
  require(std::string_view(mode) == expected, kInvalid, "round_mode is '", mode, "', but for ",
          type, " it must be '", expected, "'");
  const bool is_listed =
      chosen == 15 || chosen == 56 || chosen == 224 || chosen == kLargestHiFloat8;
  require(chosen == 0 || (is_hifloat8 && is_listed), kInvalid, "dst_type_max is ", chosen,
          ", but for ", type, " it must be 0", is_hifloat8 ? ", 15, 56, 224 or 32768" : "");
  if (is_hifloat8) return chosen > 0 ? chosen : kLargestHiFloat8;
  return is_fp8(dst_type) ? minifloat_format(static_cast<aclDataType>(dst_type)).largest : 127;
}

void check_block(int64_t rows, int64_t columns) {
  require(rows == 1 || rows == 128 || rows == 256 || rows == 512, kInvalid, "row_block_size is ",
          rows, ", but it must be 1, 128, 256 or 512");
  require(columns >= kBlockUnit && columns <= 256 && columns % kBlockUnit == 0, kInvalid,
          "col_block_size is ", columns, ", but it must be 64, 128, 192 or 256");
  if (rows != 1 || columns != 128) require_a5("a block other than 1 by 128");
}

}  // namespace

aclnnStatus aclnnDynamicBlockQuantV2GetWorkspaceSize(
    const aclTensor* xIn, double minScale, char* roundModeOptional, int64_t dstType,
    int64_t rowBlockSize, int64_t colBlockSize, double dstTypeMax, const aclTensor* yOut,
    const aclTensor* scaleOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_dynamic_block_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), y = output(yOut, "y"), scale = output(scaleOut, "scale");
    BlockQuantArgs args;
    args.largest = checked_largest(dstType, roundModeOptional, dstTypeMax);
    check_block(rowBlockSize, colBlockSize);
    require(minScale >= 0, kInvalid, "min_scale is ", minScale, ", but it must be at least 0");
    x.require_dtype(kFloatTypes);
    if (x.dtype == ACL_FLOAT) require_a5("an x of float32");
    x.require_rank(2, 3);
    y.require_dtype({static_cast<aclDataType>(dstType)});
    y.require_shape(x.shape);
    scale.require_dtype({ACL_FLOAT});
    scale.require_shape(x.shape.before(-2) + Shape{ceil_div(x.shape[-2], rowBlockSize),
                                                   ceil_div(x.shape[-1], colBlockSize)});

    args.x = Matrix(x);
    args.y = Matrix(y);
    args.scale = Matrix(scale);
    args.batch_rows = x.shape[-2];
    args.block_rows = rowBlockSize;
    args.block_columns = colBlockSize;
    if (minScale > 0) args.greatest_scale = 1.0f / static_cast<float>(minScale);
    if (x.numel() > 0) plan.launch([args] { dispatch::block_quant(args); });
  });
}

aclnnStatus aclnnDynamicBlockQuantGetWorkspaceSize(const aclTensor* x, double minScale,
                                                   char* roundModeOptional, int64_t dstType,
                                                   int64_t rowBlockSize, int64_t colBlockSize,
                                                   const aclTensor* yOut, const aclTensor* scaleOut,
                                                   uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return aclnnDynamicBlockQuantV2GetWorkspaceSize(x, minScale, roundModeOptional, dstType,
                                                  rowBlockSize, colBlockSize, 0, yOut, scaleOut,
                                                  workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnDynamicBlockQuantV2);
CANN_DEFINE_LAUNCH(aclnnDynamicBlockQuant);
