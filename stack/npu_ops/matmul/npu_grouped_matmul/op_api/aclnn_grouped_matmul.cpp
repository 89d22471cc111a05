#include "aclnn_grouped_matmul_by_ints.h"
#include "aclnn_grouped_matmul_v3.h"
#include "aclnn_grouped_matmul_v4.h"
#include "aclnn_grouped_matmul_v5.h"
#include "grouped_product.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr size_t kMostTensorsBeforeA5 = 128;
constexpr int64_t kMostGroupsBeforeA5 = 1024;

void check_limits_before_a5(const GroupedProduct& product, int64_t split_item, int64_t group_type) {
  if (group_type == -1 && split_item >= 2) require_a5("group_type -1 with split_item 2 or 3");
  if (group_type == 0 && product.has_group_list() && product.groups() > kMostGroupsBeforeA5) {
    require_a5("a group_list of more than 1024 groups");
  }
  for (const auto* list : {&product.x, &product.weight, &product.bias, &product.scale}) {
    if (list->size() > kMostTensorsBeforeA5) require_a5("a list of more than 128 tensors");
  }
  for (const Tensor& x : product.x) {
    const bool is_transposed =
        x.shape[-1] > 1 && x.shape[-2] > 1 && x.strides[-2] == 1 && x.strides[-1] > 1;
    if (is_transposed && group_type != 2) require_a5("a transposed x with group_type -1 or 0");
  }
}

aclnnStatus plan_groups(
    const aclIntArray* hostGroupList, const aclTensorList* x, const aclTensorList* weight,
    const aclTensorList* biasOptional, const aclTensorList* scaleOptional,
    const aclTensorList* offsetOptional, const aclTensorList* antiquantScaleOptional,
    const aclTensorList* antiquantOffsetOptional, const aclTensorList* perTokenScaleOptional,
    const aclTensor* groupListOptional, const aclTensorList* activationInputOptional,
    const aclTensorList* activationQuantScaleOptional,
    const aclTensorList* activationQuantOffsetOptional, int64_t splitItem, int64_t groupType,
    int64_t groupListType, int64_t actType, const aclTensorList* out,
    aclTensorList* activationFeatureOutOptional, aclTensorList* dynQuantScaleOutOptional,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_grouped_matmul", workspaceSize, executor, [&](Plan& plan) {
    GroupedProduct product;
    product.x = read_tensor_list(x, "x", kPlain);
    product.weight = read_tensor_list(weight, "weight", kAnyFormat);
    product.out = read_tensor_list(out, "the result (output_dtype)", kWritten);
    product.bias = read_tensor_list(biasOptional, "bias", kOptional);
    product.scale = read_tensor_list(scaleOptional, "scale", kOptional);
    product.token_scale = read_tensor_list(perTokenScaleOptional, "per_token_scale", kOptional);
    product.antiquant_scale =
        read_tensor_list(antiquantScaleOptional, "antiquant_scale", kOptional);
    product.antiquant_offset =
        read_tensor_list(antiquantOffsetOptional, "antiquant_offset", kOptional);
    product.group_list = optional_input(groupListOptional, "group_list");
    if (hostGroupList != nullptr)
      product.host_group_list = optional_integers(hostGroupList, "group_list");
    const std::pair<const aclTensorList*, const char*> unimplemented[] = {
        {offsetOptional, "offset"},
        {activationInputOptional, "activation_input"},
        {activationQuantScaleOptional, "activation_quant_scale"},
        {activationQuantOffsetOptional, "activation_quant_offset"},
        {activationFeatureOutOptional, "activationFeatureOut"},
        {dynQuantScaleOutOptional, "dynQuantScaleOut"}};
    for (const auto& [list, name] : unimplemented) {
      require(read_tensor_list(list, name, kOptional).empty(), kInvalid, name,
              " is not implemented");
    }
    require(actType == 0, kInvalid, "act_type ", actType, " is not implemented");
    require(splitItem >= 0 && splitItem <= 3, kInvalid, "split_item is ", splitItem,
            ", but it must be 0 to 3");
    require(groupType == -1 || groupType == 0 || groupType == 2, kInvalid, "group_type ", groupType,
            " is not implemented; -1, 0 and 2 are");
    require(groupListType == 0 || groupListType == 1, kInvalid, "group_list_type ", groupListType,
            " is not implemented; 0 and 1 are");
    require(splitItem < 2 || product.out.size() == 1, kInvalid, "split_item ", splitItem,
            " has one result");
    product.splits_depth = groupType == 2;
    product.list_holds_counts = groupListType == 1;
    product.check(groupType == -1);
    if (!is_a5()) check_limits_before_a5(product, splitItem, groupType);
    plan.launch([product] { product.run(); });
  });
}

}  // namespace

aclnnStatus aclnnGroupedMatmulV3GetWorkspaceSize(
    const aclTensorList* x, const aclTensorList* weight, const aclTensorList* biasOptional,
    const aclTensorList* scaleOptional, const aclTensorList* offsetOptional,
    const aclTensorList* antiquantScaleOptional, const aclTensorList* antiquantOffsetOptional,
    const aclTensor* groupListOptional, int64_t splitItem, int64_t groupType,
    const aclTensorList* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_groups(nullptr, x, weight, biasOptional, scaleOptional, offsetOptional,
                     antiquantScaleOptional, antiquantOffsetOptional, nullptr, groupListOptional,
                     nullptr, nullptr, nullptr, splitItem, groupType, /*groupListType=*/0,
                     /*actType=*/0, y, nullptr, nullptr, workspaceSize, executor);
}

aclnnStatus aclnnGroupedMatmulV4GetWorkspaceSize(
    const aclTensorList* x, const aclTensorList* weight, const aclTensorList* biasOptional,
    const aclTensorList* scaleOptional, const aclTensorList* offsetOptional,
    const aclTensorList* antiquantScaleOptional, const aclTensorList* antiquantOffsetOptional,
    const aclTensorList* perTokenScaleOptional, const aclTensor* groupListOptional,
    const aclTensorList* activationInputOptional, const aclTensorList* activationQuantScaleOptional,
    const aclTensorList* activationQuantOffsetOptional, int64_t splitItem, int64_t groupType,
    int64_t groupListType, int64_t actType, aclTensorList* out,
    aclTensorList* activationFeatureOutOptional, aclTensorList* dynQuantScaleOutOptional,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_groups(nullptr, x, weight, biasOptional, scaleOptional, offsetOptional,
                     antiquantScaleOptional, antiquantOffsetOptional, perTokenScaleOptional,
                     groupListOptional, activationInputOptional, activationQuantScaleOptional,
                     activationQuantOffsetOptional, splitItem, groupType, groupListType, actType,
                     out, activationFeatureOutOptional, dynQuantScaleOutOptional, workspaceSize,
                     executor);
}

aclnnStatus softNpuPrivateGroupedMatmulByIntsGetWorkspaceSize(
    const aclTensorList* x, const aclTensorList* weight, const aclTensorList* biasOptional,
    const aclTensorList* scaleOptional, const aclTensorList* offsetOptional,
    const aclTensorList* antiquantScaleOptional, const aclTensorList* antiquantOffsetOptional,
    const aclTensorList* perTokenScaleOptional, const aclIntArray* groupListOptional,
    const aclTensorList* activationInputOptional, const aclTensorList* activationQuantScaleOptional,
    const aclTensorList* activationQuantOffsetOptional, int64_t splitItem, int64_t groupType,
    int64_t groupListType, int64_t actType, aclTensorList* out, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_groups(groupListOptional, x, weight, biasOptional, scaleOptional, offsetOptional,
                     antiquantScaleOptional, antiquantOffsetOptional, perTokenScaleOptional,
                     nullptr, activationInputOptional, activationQuantScaleOptional,
                     activationQuantOffsetOptional, splitItem, groupType, groupListType, actType,
                     out, nullptr, nullptr, workspaceSize, executor);
}

aclnnStatus aclnnGroupedMatmulV5GetWorkspaceSize(
    const aclTensorList* x, const aclTensorList* weight, const aclTensorList* biasOptional,
    const aclTensorList* scaleOptional, const aclTensorList* offsetOptional,
    const aclTensorList* antiquantScaleOptional, const aclTensorList* antiquantOffsetOptional,
    const aclTensorList* perTokenScaleOptional, const aclTensor* groupListOptional,
    const aclTensorList* activationInputOptional, const aclTensorList* activationQuantScaleOptional,
    const aclTensorList* activationQuantOffsetOptional, int64_t splitItem, int64_t groupType,
    int64_t groupListType, int64_t actType, aclIntArray*, aclTensorList* out,
    aclTensorList* activationFeatureOutOptional, aclTensorList* dynQuantScaleOutOptional,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnGroupedMatmulV4GetWorkspaceSize(
      x, weight, biasOptional, scaleOptional, offsetOptional, antiquantScaleOptional,
      antiquantOffsetOptional, perTokenScaleOptional, groupListOptional, activationInputOptional,
      activationQuantScaleOptional, activationQuantOffsetOptional, splitItem, groupType,
      groupListType, actType, out, activationFeatureOutOptional, dynQuantScaleOutOptional,
      workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnGroupedMatmulV3);
CANN_DEFINE_LAUNCH(aclnnGroupedMatmulV4);
CANN_DEFINE_LAUNCH(aclnnGroupedMatmulV5);
CANN_DEFINE_LAUNCH(softNpuPrivateGroupedMatmulByInts);
