#include "aclnn_attention_update.h"

#include "../op_kernel/merge.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnAttentionUpdateGetWorkspaceSize(const aclTensorList* lse,
                                                 const aclTensorList* localOut, int64_t updateType,
                                                 aclTensor* out, aclTensor* lseOut,
                                                 uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return plan_operator("npu_attention_update", workspaceSize, executor, [&](Plan& plan) {
    const std::vector<Tensor> log_sums = read_tensor_list(lse, "lse", kPlain);
    const std::vector<Tensor> parts = read_tensor_list(localOut, "local_out", kPlain);
    const Tensor merged = output(out, "out");
    const Tensor log_sum = updateType == 1 ? output(lseOut, "lse_out") : Tensor();

    const int64_t count = parts.size();
    require(updateType == 0 || updateType == 1, kInvalid, "update_type is ", updateType,
            ", but it must be 0 or 1");
    require(count > 0 && count <= MergeArgs::kMostParts, kInvalid, "local_out has ", count,
            " tensors, but it must have 1 to ", MergeArgs::kMostParts);
    require(log_sums.size() == parts.size(), kInvalid, "lse has ", log_sums.size(),
            " tensors, but local_out has ", count);
    const Tensor& first = parts[0];
    first.require_dtype(kFloatTypes);
    first.require_rank(2, 2);
    first.require_that(first.shape[1] > 0 && first.shape[1] % 8 == 0 && first.shape[1] <= 512,
                       kInvalid, "its last size must be a multiple of 8 up to 512");
    const auto require_pair = [&](const Tensor& rows, const Tensor& of_rows) {
      rows.require_dtype_of(first);
      rows.require_shape(first.shape);
      of_rows.require_dtype({ACL_FLOAT});
      of_rows.require_shape({first.shape[0]});
    };
    require_pair(merged, log_sum);
    MergeArgs args{{}, {}, Matrix(merged), Matrix::single_column(log_sum)};
    for (int64_t i = 0; i < count; ++i) {
      require_pair(parts[i], log_sums[i]);
      args.parts.emplace_back(parts[i]);
      args.log_sums.push_back(Matrix::single_column(log_sums[i]));
    }
    plan.launch([args] { dispatch::merge_attentions(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnAttentionUpdate);
