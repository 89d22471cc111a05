#include "aclnn_swiglu_group_quant.h"

#include <cmath>

#include "../op_kernel/swiglu_group_quant.h"
#include "aclnn_swiglu_group_quant_v2.h"
#include "kernels/gated_args.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

using Mode = SwigluQuantMode;

struct Request {
  Tensor x, weight, group_index, scale, y, y_scale, y_origin;
  int64_t dst_type, quant_mode, block_size;
  bool round_scale;
  float limit, dst_type_max;
  bool output_origin;
  float alpha, bias;

  Mode mode() const { return static_cast<Mode>(quant_mode); }
  bool is_hifloat8() const { return mode() == Mode::kStatic || mode() == Mode::kDynamic; }
  bool is_v2() const { return mode() == Mode::kMxV2; }
};

// "block_size is 7, but in quant_mode 1 it must be " and then the rule.
template <class Value, class... Rule>
void require_attribute(const Request& r, bool holds, const char* name, Value value, Rule... rule) {
  require(holds, kTilingError, name, " is ", value, ", but in quant_mode ", r.quant_mode,
          " it must be ", rule...);
}

void check_attributes(const Request& r) {
  if (r.is_hifloat8()) {
    require_attribute(r, r.dst_type_max > 0, "dst_type_max", r.dst_type_max, "positive");
  } else {
    const bool takes_fp4 = r.mode() == Mode::kMx, has_blocks = r.mode() == Mode::kBlock;
    const int block = has_blocks ? kSwigluQuantBlock : kMxBlock;
    require_attribute(r, is_fp8(r.dst_type) || (takes_fp4 && is_fp4(r.dst_type)), "dst_type",
                      TypeName{r.dst_type}, takes_fp4 ? "an FP8 or FP4 type" : "an FP8 type");
    require_attribute(r, r.block_size == 0 || r.block_size == block, "block_size", r.block_size,
                      "0 or ", block);
    require_attribute(r, r.round_scale || has_blocks, "round_scale", "false", "true");
  }
  const bool clamps = r.limit > 0 && !(r.is_v2() && std::isinf(r.limit));
  require_attribute(r, clamps || r.limit == -1 || (r.limit == 0 && r.is_hifloat8()), "clamp_limit",
                    r.limit, r.is_v2() ? "finite and " : "", "positive, or -1 for no clamp");
  require_attribute(r, r.is_v2() ? r.alpha > 0 && std::isfinite(r.alpha) : r.alpha == 1, "alpha",
                    r.alpha, r.is_v2() ? "finite and positive" : "1");
  require_attribute(r, r.is_v2() ? std::isfinite(r.bias) : r.bias == 0, "bias", r.bias,
                    r.is_v2() ? "finite" : "0");
}

void check_input_dtypes(const Request& r) {
  r.x.require_dtype(r.is_hifloat8() ? kFloatTypes : k16BitFloatTypes);
  r.is_v2() ? r.weight.require_dtype(kFloatTypes) : r.weight.require_dtype({ACL_FLOAT});
  r.group_index.require_dtype({ACL_INT64});
  if (r.mode() == Mode::kStatic) r.scale.require_dtype({ACL_FLOAT});
  r.y_origin.require_dtype_of(r.x);
}

// Gives the shape of the activation.
Shape check_input_shapes(const Request& r) {
  const Tensor& x = r.x;
  const int most_rank = r.is_v2() ? 2 : r.mode() == Mode::kMx ? kMaxRank - 1 : kMaxRank;
  x.require_rank(r.is_hifloat8() ? 1 : 2, most_rank, kTilingError);
  const Shape shape = halved_shape(x, -1, kTilingError);
  if (r.is_hifloat8() || r.is_v2()) x.require_not_empty(kTilingError);
  const int multiple = r.is_hifloat8() || x.numel() == 0 ? 2 : r.is_v2() ? 64 : 256;
  x.require_that(x.shape[-1] % multiple == 0, kTilingError, "in quant_mode ", r.quant_mode,
                 " its last dimension must be a multiple of ", multiple);
  require_row_weights(r.weight, shape.before(-1).numel(), kTilingError);
  require_row_counts(r.group_index, x, kTilingError);
  for (const Tensor* unused : {&r.group_index, &r.scale}) {
    require(!(r.is_v2() && *unused), kTilingError, unused->name, " is not taken in quant_mode 5");
  }
  return shape;
}

MxRecipe recipe_of(const Request& r) {
  MxRecipe recipe;
  recipe.dtype = r.is_hifloat8() ? ACL_HIFLOAT8 : static_cast<aclDataType>(r.dst_type);
  if (is_fp8(recipe.dtype)) {
    recipe.scale = MxScale::kScaleUp;
    recipe.least_peak = r.is_v2() ? 0 : kSwigluLeastBlockPeak;
    recipe.non_finite_code = 0x7F;
  }
  return recipe;
}

MxOutput checked_output(const Request& r, const MxRecipe& recipe, const Shape& shape) {
  if (r.mode() == Mode::kMx || r.is_v2()) {
    if (shape.numel() > 0) return checked_row_output(recipe, shape, r.y, r.y_scale, kTilingError);
    // An empty FP4 result may have an odd width, which its bytes cannot show.
    const bool rounded = is_fp4(recipe.dtype) && r.y.shape == shape.with(-1, shape[-1] / 2 * 2);
    require_mx_tensors(recipe.dtype, rounded ? r.y.shape : shape, -1, recipe.scale_pairs(shape[-1]),
                       r.y, r.y_scale, kTilingError);
    return {};
  }
  r.y.require_dtype({recipe.dtype});
  if (r.mode() != Mode::kStatic) r.y_scale.require_dtype({ACL_FLOAT});
  r.y.require_shape(shape, kTilingError);
  if (r.mode() == Mode::kBlock) {
    r.y_scale.require_shape(shape.with(-1, ceil_div(shape[-1], kSwigluQuantBlock)), kTilingError);
    return {Matrix(r.y), Matrix(r.y_scale)};
  }
  const Tensor& scales = r.mode() == Mode::kStatic ? r.scale : r.y_scale;
  require(scales.present, kTilingError, "scale is required in quant_mode 2");
  scales.require_shape({r.group_index ? r.group_index.numel() : 1}, kTilingError);
  return {Matrix(r.y), Matrix::single_column(scales)};
}

void plan_request(const Request& r, Plan& plan) {
  check_input_dtypes(r);
  check_attributes(r);
  const Shape shape = check_input_shapes(r);
  SwigluQuantArgs args;
  args.recipe = recipe_of(r);
  args.y = checked_output(r, args.recipe, shape);
  if (r.output_origin) {
    r.y_origin.require_shape(shape, kTilingError);
    args.origin = Matrix(r.y_origin);
  }
  args.mode = r.mode();
  args.x = Matrix(r.x);
  args.weight = Matrix::single_column(r.weight);
  args.counts = Matrix::single_column(r.group_index);
  args.limit = r.limit, args.alpha = r.alpha, args.bias = r.bias;
  args.round_scale = r.round_scale;
  args.dst_type_max = r.dst_type_max;
  if (shape.numel() > 0) plan.launch([args] { dispatch::swiglu_group_quant(args); });
}

aclnnStatus plan_entry(bool takes_mode_5, const aclTensor* x, const aclTensor* weight,
                       const aclTensor* group_index, const aclTensor* scale, int64_t dst_type,
                       int64_t mode, int64_t block_size, bool round_scale, float limit,
                       float dst_type_max, bool output_origin, float alpha, float bias,
                       const aclTensor* y, const aclTensor* y_scale, const aclTensor* y_origin,
                       uint64_t* workspace_size, aclOpExecutor** executor) {
  return plan_operator("swiglu_group_quant", workspace_size, executor, [&](Plan& plan) {
    require_a5("this operator");
    const Request request{input(x, "x"),
                          optional_input(weight, "weight"),
                          optional_input(group_index, "group_index"),
                          optional_input(scale, "scale"),
                          output(y, "y"),
                          output(y_scale, "y_scale"),
                          output(y_origin, "y_origin"),
                          dst_type,
                          mode,
                          block_size,
                          round_scale,
                          limit,
                          dst_type_max,
                          output_origin,
                          alpha,
                          bias};
    require((mode >= 0 && mode <= 3) || (mode == 5 && takes_mode_5), kTilingError, "quant_mode is ",
            mode, ", but it must be 0, 1, 2, 3, or in aclnnSwigluGroupQuantV2 also 5");
    plan_request(request, plan);
  });
}

}  // namespace

aclnnStatus aclnnSwigluGroupQuantGetWorkspaceSize(
    const aclTensor* x, const aclTensor* weightOptional, const aclTensor* groupIndexOptional,
    const aclTensor* scaleOptional, int64_t dstType, int64_t quantMode, int64_t blockSize,
    bool roundScale, double clampLimit, double dstTypeMax, bool outputOrigin, const aclTensor* yOut,
    const aclTensor* yScaleOut, const aclTensor* yOriginOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_entry(false, x, weightOptional, groupIndexOptional, scaleOptional, dstType, quantMode,
                    blockSize, roundScale, clampLimit, dstTypeMax, outputOrigin, 1, 0, yOut,
                    yScaleOut, yOriginOut, workspaceSize, executor);
}

aclnnStatus aclnnSwigluGroupQuantV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weightOptional, const aclTensor* groupIndexOptional,
    const aclTensor* scaleOptional, int64_t dstType, int64_t quantMode, int64_t blockSize,
    bool roundScale, double clampLimit, double dstTypeMax, bool outputOrigin, double alpha,
    double bias, const aclTensor* yOut, const aclTensor* yScaleOut, const aclTensor* yOriginOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_entry(true, x, weightOptional, groupIndexOptional, scaleOptional, dstType, quantMode,
                    blockSize, roundScale, clampLimit, dstTypeMax, outputOrigin, alpha, bias, yOut,
                    yScaleOut, yOriginOut, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnSwigluGroupQuant);
CANN_DEFINE_LAUNCH(aclnnSwigluGroupQuantV2);
