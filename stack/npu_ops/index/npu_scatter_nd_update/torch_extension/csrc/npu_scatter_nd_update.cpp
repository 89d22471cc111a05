#include "aclnnop/aclnn_scatter_nd_update.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_scatter_nd_update_(const Tensor& self, const Tensor& indices, const Tensor& updates) {
  ACLNN_CMD(aclnnScatterNdUpdate, self, indices, updates);
  return self;
}

CANN_KERNELS(CANN_KERNEL(npu_scatter_nd_update_));

}  // namespace cann_ops_nn
