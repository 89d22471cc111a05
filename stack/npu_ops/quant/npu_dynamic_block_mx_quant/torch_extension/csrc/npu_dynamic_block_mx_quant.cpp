#include "aclnnop/aclnn_dynamic_block_mx_quant.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor> npu_dynamic_block_mx_quant(const Tensor& input,
                                                              const std::string& round_mode,
                                                              int64_t dst_type, int64_t scale_alg,
                                                              double dst_type_max) {
  check_rank(input, "input", 2);
  const Shape shape = shape_of(input);
  const aclDataType dtype = mx_dtype(dst_type, input, "input");
  const Coded y = empty_codes(input, shape, dtype);
  const Coded scale1 = empty_scale_bytes(input, mx_scale_shape(shape, input.dim() - 1));
  const Coded scale2 = empty_scale_bytes(input, mx_scale_shape(shape, input.dim() - 2));
  ACLNN_CMD(aclnnDynamicBlockMxQuant, input, round_mode, int64_t{dtype}, scale_alg, dst_type_max,
            y.wrapped(), scale1.wrapped(), scale2.wrapped());
  return {y.tensor, scale1.tensor, scale2.tensor};
}

CANN_KERNELS(CANN_KERNEL(npu_dynamic_block_mx_quant));

}  // namespace cann_ops_nn
