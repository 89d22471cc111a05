#include "aclnn_moe_gating_top_k.h"

#include "aclnn_moe_gating_top_k_v2.h"
#include "kernels/gating.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxExperts = 2048;

bool checked_flag(int64_t value, const char* name) {
  require(value == 0 || value == 1, kInvalid, name, " is ", value, ", but it must be 0 or 1");
  return value == 1;
}

void check_groups(const GatingArgs& args) {
  const int64_t experts = args.logits.columns(), k = args.experts.columns();
  require(args.groups > 0 && experts % args.groups == 0, kInvalid, "group_count is ", args.groups,
          ", but it must divide the ", experts, " experts");
  const int64_t size = experts / args.groups;
  require(size > 1 || !args.scores_two, kInvalid,
          "group_select_mode is 1, but each group has only one expert");
  require(args.kept_groups >= 1 && args.kept_groups <= args.groups, kInvalid, "k_group is ",
          args.kept_groups, ", but it must be from 1 to group_count, ", args.groups);
  require(k <= args.kept_groups * size, kInvalid, "k is ", k, ", but the kept groups have only ",
          args.kept_groups * size, " experts");
}

void check_table(const Tensor& ids, const Tensor& table, const Shape& result) {
  require(ids.present == table.present, kInvalid, "input_ids and tid2eid must be given together");
  for (const Tensor* tensor : {&ids, &table}) tensor->require_dtype({ACL_INT32, ACL_INT64});
  ids.require_shape({result[0]});
  table.require_rank(2, 2);
  table.require_shape({table.shape[0], result[1]});
}

}  // namespace

aclnnStatus aclnnMoeGatingTopKV2GetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* biasOptional, const aclTensor* inputIdsOptional,
    const aclTensor* tid2eidOptional, int64_t k, int64_t kGroup, int64_t groupCount,
    int64_t groupSelectMode, int64_t renorm, int64_t normType, bool outFlag,
    double routedScalingFactor, double eps, const aclTensor* yOut, const aclTensor* expertIdxOut,
    const aclTensor* outOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_moe_gating_top_k", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), bias = optional_input(biasOptional, "bias");
    const Tensor ids = optional_input(inputIdsOptional, "input_ids");
    const Tensor table = optional_input(tid2eidOptional, "tid2eid");
    const Tensor y = output(yOut, "y"), experts = output(expertIdxOut, "expert_idx");
    const Tensor probabilities = output(outOut, "out");
    x.require_rank(2, 2);
    x.require_that(x.shape[1] <= kMaxExperts, kInvalid, "there can be at most ", kMaxExperts,
                   " experts");
    GatingArgs args = checked_gating_args(x, k, y, experts);
    bias.require_dtype_of(x);
    bias.require_shape({x.shape[1]});
    probabilities.require_dtype({ACL_FLOAT});
    probabilities.require_shape(x.shape);
    check_table(ids, table, y.shape);
    require(normType != 2, kInvalid,
            "norm_type is 2, the root of a softplus, which is not implemented");

    args.bias = Matrix(bias);
    args.token_ids = Matrix::single_column(ids);
    args.expert_table = Matrix(table);
    args.uses_sigmoid = checked_flag(normType, "norm_type");
    args.normalizes = checked_flag(renorm, "renorm") || args.uses_sigmoid;
    args.epsilon = static_cast<float>(eps);
    args.factor = static_cast<float>(routedScalingFactor);
    args.groups = groupCount;
    args.kept_groups = kGroup;
    args.scores_two = checked_flag(groupSelectMode, "group_select_mode");
    check_groups(args);
    if (outFlag) args.probabilities = Matrix(probabilities);
    plan.launch([args, unwanted = outFlag ? Matrix() : Matrix(probabilities)] {
      dispatch::choose_experts(args);
      leave_undefined(unwanted, 0);
    });
  });
}

aclnnStatus aclnnMoeGatingTopKGetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* biasOptional, int64_t k, int64_t kGroup,
    int64_t groupCount, int64_t groupSelectMode, int64_t renorm, int64_t normType, bool outFlag,
    double routedScalingFactor, double eps, const aclTensor* yOut, const aclTensor* expertIdxOut,
    const aclTensor* outOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnMoeGatingTopKV2GetWorkspaceSize(
      xIn, biasOptional, nullptr, nullptr, k, kGroup, groupCount, groupSelectMode, renorm, normType,
      outFlag, routedScalingFactor, eps, yOut, expertIdxOut, outOut, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnMoeGatingTopKV2);
CANN_DEFINE_LAUNCH(aclnnMoeGatingTopK);
