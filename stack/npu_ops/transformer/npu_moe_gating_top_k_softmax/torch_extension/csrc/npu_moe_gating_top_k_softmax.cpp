#include "aclnnop/aclnn_moe_gating_top_k_softmax.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor> npu_moe_gating_top_k_softmax(const Tensor& x,
                                                                const OptionalTensor& finished,
                                                                int64_t k) {
  check_rank(x, "x", 2);
  Shape shape = shape_of(x);
  shape.back() = std::clamp<int64_t>(k, 0, x.size(-1));  // The operator refuses any other k.
  Tensor y = empty(x, shape), experts = empty(x, shape, at::kInt), rows = empty(x, shape, at::kInt);
  ACLNN_CMD(aclnnMoeGatingTopKSoftmax, x, finished, k, y, experts, rows);
  return {y, experts, rows};
}

CANN_KERNELS(CANN_KERNEL(npu_moe_gating_top_k_softmax));

}  // namespace cann_ops_nn
