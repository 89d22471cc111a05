#include "aclnn_flat_quant.h"

#include "../op_kernel/flat_quant.h"
#include "aclnn_flat_quant_v2.h"
#include "aclnn_flat_quant_v3.h"
#include "kernels/row_groups.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxTokens = 262144, kMaxSide = 256, kMaxGroups = 1024;

// The entries of group_list whose sum is the number of live tokens.
Matrix token_counts(const Tensor& list, int64_t type) {
  if (!list) return {};
  list.require_dtype({ACL_INT64});
  list.require_rank(type == 2 ? 2 : 1, type == 2 ? 2 : 1);
  const int64_t groups = list.shape[0];
  list.require_that(groups <= kMaxGroups, kInvalid, "it can have at most ", kMaxGroups, " groups");
  if (type == 2) list.require_shape({groups, 2});
  if (type == 0 && groups > 0) return Matrix::single_column(list.narrowed(0, groups - 1, 1));
  return Matrix::single_column(type == 2 ? list.selected(1, 1) : list);
}

void check_int4_outputs(const Tensor& x, const Tensor& out, const Tensor& scale) {
  const int64_t per_element = out.dtype == ACL_INT32 ? 8 : 1,
                multiple = out.dtype == ACL_INT32 ? 8 : 2;
  x.require_that(x.shape[2] % multiple == 0, kInvalid,
                 "for int4 its last dimension must be a multiple of ", multiple);
  out.require_shape(x.shape.with(2, x.shape[2] / per_element));
  scale.require_dtype({ACL_FLOAT});
  scale.require_shape({x.shape[0]});
}

void check_fp4_outputs(const Tensor& x, const Tensor& out, const Tensor& scale) {
  const int64_t elements = x.shape[1] * x.shape[2];
  x.require_that(x.shape[2] % 2 == 0, kInvalid, "for FP4 its last dimension must be even");
  out.require_shape({x.shape[0], elements});
  scale.require_dtype({ACL_FLOAT8_E8M0});
  scale.require_shape({x.shape[0], ceil_div(elements, 64), 2});
}

}  // namespace

aclnnStatus aclnnFlatQuantV3GetWorkspaceSize(const aclTensor* xIn, const aclTensor* kroneckerP1,
                                             const aclTensor* kroneckerP2,
                                             const aclTensor* groupListOptional, double clipRatio,
                                             double dstTypeMax, int64_t groupListType,
                                             aclTensor* out, aclTensor* quantScale,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("flat_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), p1 = input(kroneckerP1, "kronecker_p1"),
                 p2 = input(kroneckerP2, "kronecker_p2");
    const Tensor group_list = optional_input(groupListOptional, "group_list");
    const Tensor y = output(out, "out"), scale = output(quantScale, "quant_scale");
    x.require_dtype(k16BitFloatTypes);
    x.require_rank(3, 3);
    x.require_not_empty();
    x.require_that(x.shape[0] <= kMaxTokens && x.shape[1] <= kMaxSide && x.shape[2] <= kMaxSide,
                   kInvalid, "it can be at most ", Shape{kMaxTokens, kMaxSide, kMaxSide});
    y.require_dtype({ACL_INT32, ACL_INT4, ACL_FLOAT4_E2M1});
    const bool fp4 = y.dtype == ACL_FLOAT4_E2M1, skips_p2 = fp4 && p2.shape == Shape{0, 0};
    p1.require_dtype_of(x);
    p2.require_dtype_of(x);
    p1.require_shape({x.shape[1], x.shape[1]});
    if (!skips_p2) p2.require_shape({x.shape[2], x.shape[2]});
    require(clipRatio > 0 && clipRatio <= 1, kInvalid, "clip_ratio is ", clipRatio,
            ", but it must be above 0 and at most 1");
    require(dstTypeMax == 0 || (dstTypeMax >= 6 && dstTypeMax <= 12), kInvalid, "dst_type_max is ",
            dstTypeMax, ", but it must be 0, or from 6 to 12");
    require(groupListType >= 0 && groupListType <= 2, kInvalid, "group_list_type is ",
            groupListType, ", but it must be 0, 1 or 2");
    require(!fp4 || !group_list, kInvalid, "group_list cannot be used with FP4");
    (fp4 ? check_fp4_outputs : check_int4_outputs)(x, y, scale);
    require(y.dtype == ACL_INT32 || y.strides[-1] == 1, kInvalid,
            "out must be packed along its last dimension");

    const FlatQuantArgs args{x,
                             p1,
                             skips_p2 ? Tensor() : p2,
                             Matrix(y.packed(), 1),
                             Matrix(scale, 1),
                             fp4,
                             static_cast<float>(clipRatio),
                             static_cast<float>(dstTypeMax)};
    plan.launch([args, counts = token_counts(group_list, groupListType)] {
      const int64_t tokens = args.x.shape[0], listed = live_rows(counts, tokens);
      FlatQuantArgs live = args;
      live.x = args.x.narrowed(0, 0, listed > 0 ? listed : tokens);
      dispatch::flat_quant(live);
      args.out.fill_rows(live.x.shape[0], tokens, 0);
      args.scale.fill_rows(live.x.shape[0], tokens, 0);
    });
  });
}

aclnnStatus aclnnFlatQuantV2GetWorkspaceSize(const aclTensor* x, const aclTensor* kroneckerP1,
                                             const aclTensor* kroneckerP2, double clipRatio,
                                             double dstTypeMax, aclTensor* out,
                                             aclTensor* quantScale, uint64_t* workspaceSize,
                                             aclOpExecutor** executor) {
  return aclnnFlatQuantV3GetWorkspaceSize(x, kroneckerP1, kroneckerP2, nullptr, clipRatio,
                                          dstTypeMax, 0, out, quantScale, workspaceSize, executor);
}

aclnnStatus aclnnFlatQuantGetWorkspaceSize(const aclTensor* x, const aclTensor* kroneckerP1,
                                           const aclTensor* kroneckerP2, double clipRatio,
                                           aclTensor* out, aclTensor* quantScale,
                                           uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnFlatQuantV2GetWorkspaceSize(x, kroneckerP1, kroneckerP2, clipRatio, 0, out,
                                          quantScale, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnFlatQuant);
CANN_DEFINE_LAUNCH(aclnnFlatQuantV2);
CANN_DEFINE_LAUNCH(aclnnFlatQuantV3);
