#include "aclnnop/aclnn_matmul_add_fp32.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

void matmul_add_fp32(const Tensor& x, const Tensor& weight, const Tensor& c) {
  ACLNN_CMD(softNpuPrivateMatmulAddFp32, x, weight, c);
}

CANN_KERNELS(CANN_OVERLOAD("_npu_matmul_add_fp32", matmul_add_fp32));

}  // namespace cann_ops_nn
