#include "aclnn_moe_finalize_routing_v2.h"
#include "aclnn_moe_finalize_routing_v4.h"
#include "kernels/indices.h"
#include "kernels/routing.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

// The two bits of drop_pad_mode.
constexpr int64_t kPadded = 1, kByToken = 2;

void combine(const CombineArgs& args) {
  const Routing& routing = args.routing;
  for (int64_t slot = 0; slot < routing.slots(); ++slot) {
    index_within(index_at(routing.row_of_slot, slot), -1, routing.permuted.rows(),
                 "expanded_src_to_dst_row");
    if (!args.bias) continue;
    index_within(index_at(args.expert_of_slot, slot), 0, args.bias.rows(), "export_for_source_row");
  }
  dispatch::combine_rows(args);
}

// [tokens, experts of each]
Shape slots_shape(const Tensor& index, const Tensor& scales, int64_t k) {
  index.require_dtype({ACL_INT32});
  index.require_rank(1, 1);
  if (scales) {
    scales.require_rank(2, 2);
    index.require_numel(scales.numel());
    return scales.shape;
  }
  require(k >= 1 && index.numel() % k == 0, kInvalid, "k is ", k, ", but it must divide the ",
          index.numel(), " elements of ", index.name);
  return {index.numel() / k, k};
}

}  // namespace

aclnnStatus aclnnMoeFinalizeRoutingV4GetWorkspaceSize(
    const aclTensor* expandedXIn, const aclTensor* expandedRowIdxIn, const aclTensor* x1Optional,
    const aclTensor* x2Optional, const aclTensor* biasOptional, const aclTensor* scalesOptional,
    const aclTensor* expertIdxOptional, const aclTensor* xOptional, const aclTensor* alpha1Optional,
    const aclTensor* alpha2Optional, const aclTensor* vOptional, int64_t dropPadMode,
    const aclIntArray* zeroExpertRange, const aclIntArray* copyExpertRange,
    const aclIntArray* constantExpertRange, int64_t k, const aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_moe_finalize_routing", workspaceSize, executor, [&](Plan& plan) {
    const Tensor rows = input(expandedXIn, "expanded_permuted_rows");
    const Tensor index = input(expandedRowIdxIn, "expanded_src_to_dst_row");
    const Tensor skip1 = optional_input(x1Optional, "skip1"),
                 skip2 = optional_input(x2Optional, "skip2");
    const Tensor bias = optional_input(biasOptional, "bias"),
                 scales = optional_input(scalesOptional, "scales");
    const Tensor experts = optional_input(expertIdxOptional, "export_for_source_row"),
                 y = output(out, "out");
    require(!xOptional && !alpha1Optional && !alpha2Optional && !vOptional && !zeroExpertRange &&
                !copyExpertRange && !constantExpertRange,
            kInvalid,
            "zero, copy and constant experts are not implemented, so their arguments must be null");
    require(dropPadMode >= 0 && dropPadMode <= 3, kInvalid, "drop_pad_mode is ", dropPadMode,
            ", but it must be from 0 to 3");
    require(skip1 || !skip2, kInvalid, "skip2 needs skip1");
    require(experts || !bias, kInvalid, "bias needs export_for_source_row");

    rows.require_dtype(kFloatTypes);
    const int rank = dropPadMode & kPadded ? 3 : 2;
    rows.require_rank(rank, rank);
    if (scales.dtype != ACL_FLOAT) scales.require_dtype_of(rows);
    const Shape slots = slots_shape(index, scales, k);
    for (const Tensor* tensor : {&skip1, &skip2, &y}) {
      tensor->require_dtype_of(rows);
      tensor->require_shape({slots[0], rows.shape[-1]});
    }
    bias.require_dtype_of(rows);
    bias.require_rank(2, 2);
    bias.require_shape({bias.shape[0], rows.shape[-1]});
    experts.require_dtype({ACL_INT32});
    experts.require_shape(slots);

    const Tensor by_token =
        dropPadMode & kByToken ? index : index.split(0, slots[1]).transposed(0, 1);
    const Routing routing{Matrix(rows), Matrix::single_column(by_token),
                          Matrix::single_column(scales), slots[1]};
    const CombineArgs args{routing,       Matrix(y),    Matrix(skip1),
                           Matrix(skip2), Matrix(bias), Matrix::single_column(experts)};
    plan.launch([args] { combine(args); });
  });
}

aclnnStatus aclnnMoeFinalizeRoutingV2GetWorkspaceSize(
    const aclTensor* expandedXIn, const aclTensor* expandedRowIdxIn, const aclTensor* x1Optional,
    const aclTensor* x2Optional, const aclTensor* biasOptional, const aclTensor* scalesOptional,
    const aclTensor* expertIdxOptional, int64_t dropPadMode, const aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnMoeFinalizeRoutingV4GetWorkspaceSize(
      expandedXIn, expandedRowIdxIn, x1Optional, x2Optional, biasOptional, scalesOptional,
      expertIdxOptional, nullptr, nullptr, nullptr, nullptr, dropPadMode, nullptr, nullptr, nullptr,
      1, out, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnMoeFinalizeRoutingV4);
CANN_DEFINE_LAUNCH(aclnnMoeFinalizeRoutingV2);
