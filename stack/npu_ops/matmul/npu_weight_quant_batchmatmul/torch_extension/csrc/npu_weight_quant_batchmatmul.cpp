#include "aclnnop/aclnn_weight_quant_batch_matmul_v3.h"
#include "cann_ops_nn/matmul.h"

namespace cann_ops_nn {

Tensor npu_weight_quant_batchmatmul(const Tensor& x, const Tensor& weight,
                                    const Tensor& antiquant_scale,
                                    const OptionalTensor& antiquant_offset,
                                    const OptionalTensor& quant_scale,
                                    const OptionalTensor& quant_offset, const OptionalTensor& bias,
                                    int64_t antiquant_group_size, int64_t inner_precise,
                                    const OptionalInt& weight_dtype) {
  check_rank(x, "x", 2);
  check_rank(weight, "weight", 2);
  const TensorWrapper codes = read_as(weight, weight_dtype, "weight_dtype");
  Tensor y =
      empty(x, {x.size(0), logical_size(codes, -1)}, quant_scale ? at::kChar : x.scalar_type());
  ACLNN_CMD(aclnnWeightQuantBatchMatmulV3, x, codes, antiquant_scale, antiquant_offset, quant_scale,
            quant_offset, bias, as_int32(antiquant_group_size, "antiquant_group_size"),
            as_int32(inner_precise, "inner_precise"), y);
  return y;
}

CANN_KERNELS(CANN_KERNEL(npu_weight_quant_batchmatmul));

}  // namespace cann_ops_nn
