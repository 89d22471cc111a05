#include "aclnnop/aclnn_swiglu_group.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor swiglu_group(const Tensor& x, const OptionalTensor& weight,
                    const OptionalTensor& group_index, double clamp_limit) {
  Tensor y = empty(x, halved(x, "x"));
  ACLNN_CMD(aclnnSwigluGroup, x, weight, group_index, clamp_limit, y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(swiglu_group));

}  // namespace cann_ops_nn
