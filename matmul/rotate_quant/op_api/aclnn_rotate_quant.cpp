#include "aclnn_rotate_quant.h"

#include "../op_kernel/rotate_quant.h"
#include "aclnn_rotate_quant_v2.h"
#include "kernels/mx_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxGroups = 1024;

struct Request {
  Tensor x, rotation, alpha, group_list, y, scale;
  const char* round_mode;
  int64_t scale_alg;
  double dst_type_max;

  int64_t width() const { return x.shape[-1]; }
  int64_t run() const { return rotation.shape[-1]; }
};

void plan_integers(const Request& r, RotateQuantArgs& args) {
  for (const Tensor* unused : {&r.alpha, &r.group_list}) {
    require(!*unused, kInvalid, unused->name, " is not taken with an integer result");
  }
  require(!r.round_mode || std::string_view(r.round_mode) == "rint", kInvalid, "round_mode is '",
          r.round_mode, "', but for integers it must be 'rint'");
  require(r.scale_alg == 0, kInvalid, "scale_alg is ", r.scale_alg,
          ", but for integers it must be 0");
  r.x.require_rank(2, 2);
  r.x.require_that(r.width() >= 128 && r.width() <= 16000 && r.width() % 8 == 0, kInvalid,
                   "for integers its last dimension must be a multiple of 8 from 128 to 16000");
  r.rotation.require_rank(2, 2);
  r.rotation.require_that(r.run() >= 16 && r.run() <= 1024, kInvalid,
                          "for integers its size must be 16 to 1024");
  r.y.require_shape(r.x.shape.with(-1, r.width() / (r.y.dtype == ACL_INT32 ? 8 : 1)));
  r.scale.require_dtype({ACL_FLOAT});
  r.scale.require_shape(r.x.shape.before(-1));
  args.integer = r.y.dtype == ACL_INT8 ? ACL_INT8 : ACL_INT4;
  args.y = {Matrix(packed_rows(r.y)), Matrix::single_column(r.scale)};
}

void plan_mx(const Request& r, RotateQuantArgs& args) {
  r.rotation.require_that(r.run() == 32 || r.run() == 64 || r.run() == 128 || r.run() == 256,
                          kInvalid, "for MX its size must be 32, 64, 128 or 256");
  r.alpha.require_dtype({ACL_BF16});
  r.alpha.require_shape({1});
  r.group_list.require_dtype({ACL_INT64});
  r.group_list.require_rank(1, 1);
  r.group_list.require_that(r.group_list.numel() >= 1 && r.group_list.numel() <= kMaxGroups,
                            kInvalid, "it must have 1 to ", kMaxGroups, " elements");
  if (r.group_list) r.x.require_rank(2, 2);
  args.recipe = checked_mx_recipe(r.y.dtype, r.round_mode, r.scale_alg, r.dst_type_max);
  args.y = checked_row_output(args.recipe, r.x.shape, r.y, r.scale);
  args.alpha = Matrix::single_column(r.alpha);
  args.group_list = Matrix::single_column(r.group_list);
}

// As [groups, 1 or runs, K, K].
Tensor checked_rotations(const Request& r) {
  Tensor rotations = r.rotation;
  rotations.require_that(r.width() % r.run() == 0, kInvalid,
                         "its size must divide the last dimension of x, ", r.width());
  const Shape groups = r.group_list.shape, square{r.run(), r.run()};
  const Shape shared = groups + square, separate = groups + Shape{r.width() / r.run()} + square;
  rotations.require_that(rotations.shape == shared || rotations.shape == separate, kInvalid,
                         "it must be ", shared, " or ", separate);
  if (!r.group_list) rotations = rotations.expanded(Shape{1} + rotations.shape);
  return rotations.rank() == 3 ? rotations.split(1, 1) : rotations;
}

}  // namespace

aclnnStatus aclnnRotateQuantV2GetWorkspaceSize(const aclTensor* x, const aclTensor* rotation,
                                               const aclTensor* alpha, const aclTensor* groupList,
                                               int64_t groupListType, int64_t axis, char* roundMode,
                                               int64_t scaleAlg, double dstTypeMax, bool trans,
                                               aclTensor* yOut, aclTensor* scaleOut,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("rotate_quant", workspaceSize, executor, [&](Plan& plan) {
    const Request r{input(x, "x"),
                    input(rotation, "rotation"),
                    optional_input(alpha, "alpha"),
                    optional_input(groupList, "group_list"),
                    output(yOut, "y"),
                    output(scaleOut, "scale"),
                    roundMode,
                    scaleAlg,
                    dstTypeMax};

    r.x.require_dtype(k16BitFloatTypes);
    r.x.require_rank(1, kMaxRank - 1);
    r.rotation.require_dtype_of(r.x);
    r.rotation.require_rank(2, 4);
    r.y.require_dtype(
        {ACL_INT8, ACL_INT4, ACL_INT32, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT4_E2M1});
    require(axis == -1 || axis == r.x.rank() - 1, kInvalid, "axis is ", axis,
            ", but it must be the last dimension");
    require(!trans, kInvalid, "transpose_y is true, but it must be false");
    require(groupListType == 0 || groupListType == 1, kInvalid, "group_list_type is ",
            groupListType, ", but it must be 0 (running totals) or 1 (counts)");
    require(scaleAlg == 2 ? dstTypeMax >= 6 && dstTypeMax <= 12 : dstTypeMax == 0, kInvalid,
            "dst_type_max is ", dstTypeMax, ", but with scale_alg ", scaleAlg, " it must be ",
            scaleAlg == 2 ? "from 6 to 12" : "0");

    RotateQuantArgs args;
    is_fp8(r.y.dtype) || is_fp4(r.y.dtype) ? plan_mx(r, args) : plan_integers(r, args);
    args.x = r.x;
    args.rotations = checked_rotations(r);
    args.list_has_counts = groupListType == 1;
    if (r.x.numel() > 0) plan.launch([args] { dispatch::rotate_quant(args); });
  });
}

aclnnStatus aclnnRotateQuantGetWorkspaceSize(const aclTensor* x, const aclTensor* rotation,
                                             const aclTensor* alpha, int64_t axis, char* roundMode,
                                             int64_t scaleAlg, double dstTypeMax, bool trans,
                                             aclTensor* yOut, aclTensor* scaleOut,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnRotateQuantV2GetWorkspaceSize(x, rotation, alpha, nullptr, 0, axis, roundMode,
                                            scaleAlg, dstTypeMax, trans, yOut, scaleOut,
                                            workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnRotateQuant);
CANN_DEFINE_LAUNCH(aclnnRotateQuantV2);
