#include "aclnnop/aclnn_moe_finalize_routing_v4.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_moe_finalize_routing(const Tensor& rows, const OptionalTensor& skip1,
                                const OptionalTensor& skip2, const OptionalTensor& bias,
                                const OptionalTensor& scales, const Tensor& index,
                                const OptionalTensor& experts, std::optional<int64_t> drop_pad_mode,
                                std::optional<int64_t> k) {
  check_rank(rows, "expanded_permuted_rows", 2);
  if (scales) check_rank(*scales, "scales", 2);
  const int64_t mode = drop_pad_mode.value_or(0), top_k = k.value_or(1);
  const int64_t tokens = scales ? scales->size(0) : index.numel() / std::max<int64_t>(top_k, 1);
  Tensor y = empty(rows, {tokens, rows.size(-1)});
  const auto none = std::nullopt;
  ACLNN_CMD(aclnnMoeFinalizeRoutingV4, rows, index, skip1, skip2, bias, scales, experts, none, none,
            none, none, mode, none, none, none, top_k, y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(npu_moe_finalize_routing));

}  // namespace cann_ops_nn
