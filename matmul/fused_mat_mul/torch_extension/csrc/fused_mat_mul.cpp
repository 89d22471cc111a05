#include "aclnnop/aclnn_fused_matmul.h"
#include "cann_ops_nn/cube_math_type.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

Tensor fused_matmul(const Tensor& x, const Tensor& x2, const OptionalTensor& bias,
                    const OptionalTensor& x3, const OptionalScalar& alpha,
                    const OptionalScalar& beta, const std::string& fused_op_type) {
  check_rank(x, "x", 2);
  check_rank(x2, "x2", 2);
  Shape shape = shape_of(x);
  shape.back() = x2.size(-1);
  Tensor y = empty(x, shape, fused_op_type == "16cast32" ? at::kFloat : x.scalar_type());
  ACLNN_CMD(aclnnFusedMatmulV2, x, x2, bias, x3, alpha, beta, fused_op_type, cube_math_type(), y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(fused_matmul));

}  // namespace cann_ops_nn
