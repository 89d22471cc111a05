#include "aclnn_quantize.h"

#include <string_view>

#include "../op_kernel/quantize.h"
#include "aclnn_ascend_quant_v3.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

// Every chip has the `integers`, and an Ascend950 also the floats of 8 bits.
void require_result_type(int64_t dtype, bool is_integer, const char* integers) {
  if (is_integer) return;
  require(dtype == ACL_FLOAT8_E4M3FN || dtype == ACL_FLOAT8_E5M2 || dtype == ACL_HIFLOAT8, kInvalid,
          "dtype is ", TypeName{dtype}, ", but it must be ", integers, ", FP8 or HiFloat8");
  require_a5("a result of FP8 or HiFloat8");
}

// Lays the tensors out as rows, so that the scales follow either the columns or the rows.
QuantizeArgs checked_layout(const Tensor& x, const Tensor& scales, const Tensor& offsets,
                            int64_t axis, const Tensor& y) {
  QuantizeArgs args;
  int first_column_dim = 0;
  if (scales.numel() != 1) {
    require(axis >= -x.rank() && axis < x.rank(), kInvalid, "axis is ", axis, ", but ", x.name,
            " has shape ", x.shape);
    const int dim = normalized_dim(axis, x);
    const bool is_broadcast = scales.rank() == x.rank() && scales.shape[dim] == scales.numel();
    scales.require_that(scales.numel() == x.shape[dim] && (scales.rank() == 1 || is_broadcast),
                        kInvalid, "it must have one element, or one for each of the ", x.shape[dim],
                        " along axis ", axis);
    args.by_column = x.shape.from(dim + 1).numel() == 1;
    first_column_dim = args.by_column ? dim : dim + 1;
  }
  args.x = Matrix(x, first_column_dim);
  args.y = Matrix(y, first_column_dim);
  args.scales = Matrix::single_row(scales);
  args.offsets = Matrix::single_row(offsets);
  return args;
}

}  // namespace

aclnnStatus aclnnQuantizeGetWorkspaceSize(const aclTensor* xIn, const aclTensor* scalesIn,
                                          const aclTensor* zeroPointsIn, aclDataType dtype,
                                          int32_t axis, aclTensor* out, uint64_t* workspaceSize,
                                          aclOpExecutor** executor) {
  return plan_operator("npu_quantize", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "self"), scales = input(scalesIn, "scales");
    const Tensor zero_points = optional_input(zeroPointsIn, "zero_points"), y = output(out, "out");
    require_result_type(dtype, dtype == ACL_INT8 || dtype == ACL_UINT8 || dtype == ACL_INT32,
                        "int8, uint8, int32");
    x.require_dtype(kFloatTypes);
    x.require_rank(1, kMaxRank);
    scales.require_dtype(kFloatTypes);
    zero_points.require_dtype({ACL_INT8, ACL_UINT8, ACL_INT32, ACL_BF16, ACL_FLOAT});
    if (zero_points.dtype == ACL_FLOAT) require_a5("zero_points of float32");
    zero_points.require_numel(scales.numel());
    y.require_dtype({dtype});
    y.require_shape(x.shape);

    QuantizeArgs args = checked_layout(x, scales, zero_points, axis, y);
    args.dtype = dtype;
    args.divides = true;
    if (x.numel() > 0) plan.launch([args] { dispatch::quantize_statically(args); });
  });
}

aclnnStatus aclnnAscendQuantV3GetWorkspaceSize(const aclTensor* xIn, const aclTensor* scaleIn,
                                               const aclTensor* offsetIn, bool sqrtMode,
                                               const char* roundMode, int32_t dstType, int32_t axis,
                                               const aclTensor* y, uint64_t* workspaceSize,
                                               aclOpExecutor** executor) {
  return plan_operator("npu_quantize", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "self"), scales = input(scaleIn, "scales");
    const Tensor offsets = optional_input(offsetIn, "zero_points"), result = output(y, "out");
    require(!sqrtMode, kInvalid, "sqrtMode is true, but that mode is not implemented");
    require(!roundMode || std::string_view(roundMode) == "round", kInvalid, "roundMode is '",
            roundMode, "', but only 'round' is implemented");
    require(axis == -1 || axis == -2, kInvalid, "axis is ", axis, ", but it must be -1 or -2");
    const bool packs = dstType == ACL_INT32;
    require_result_type(dstType, dstType == ACL_INT8 || packs, "int8, int4 packed in int32");
    x.require_dtype(kFloatTypes);
    x.require_rank(1, kMaxRank);
    x.require_that(!packs || x.shape[-1] % 8 == 0, kInvalid,
                   "for int4 its last dimension must be a multiple of 8");
    scales.require_dtype_of(x);
    offsets.require_dtype_of(x);
    offsets.require_shape(scales.shape);
    const auto dtype = static_cast<aclDataType>(dstType);
    result.require_dtype({dtype});
    result.require_shape(packs ? x.shape.with(-1, x.shape[-1] / 8) : x.shape);

    QuantizeArgs args = checked_layout(x, scales, offsets, axis, result);
    args.dtype = packs ? ACL_INT4 : dtype;
    if (x.numel() > 0) plan.launch([args] { dispatch::quantize_statically(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnQuantize);
CANN_DEFINE_LAUNCH(aclnnAscendQuantV3);
