#include "aclnnop/aclnn_moe_gating_top_k_v2.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor> npu_moe_gating_top_k(
    const Tensor& x, int64_t k, const OptionalTensor& bias, const OptionalTensor& input_ids,
    const OptionalTensor& tid2eid, int64_t k_group, int64_t group_count, int64_t group_select_mode,
    int64_t renorm, int64_t norm_type, bool out_flag, double routed_scaling_factor, double eps) {
  check_rank(x, "x", 2);
  const Shape shape{x.size(0),
                    std::clamp<int64_t>(k, 0, x.size(1))};  // The operator refuses any other k.
  Tensor y = empty(x, shape), experts = empty(x, shape, at::kInt),
         out = empty(x, x.sizes(), at::kFloat);
  ACLNN_CMD(aclnnMoeGatingTopKV2, x, bias, input_ids, tid2eid, k, k_group, group_count,
            group_select_mode, renorm, norm_type, out_flag, routed_scaling_factor, eps, y, experts,
            out);
  return {y, experts, out};
}

CANN_KERNELS(CANN_KERNEL(npu_moe_gating_top_k));

}  // namespace cann_ops_nn
