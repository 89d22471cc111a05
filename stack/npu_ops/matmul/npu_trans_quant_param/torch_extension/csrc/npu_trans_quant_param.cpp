#include "aclnnop/aclnn_trans_quant_param_v3.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor npu_trans_quant_param(const Tensor& scale, const OptionalTensor& offset,
                             const std::optional<int64_t>& round_mode) {
  Shape shape = shape_of(scale);
  if (offset && offset->dim() == 1 && scale.dim() == 1)
    shape[0] = std::max(shape[0], offset->size(0));
  Tensor out = empty(scale, shape, at::kLong);
  ACLNN_CMD(aclnnTransQuantParamV3, scale, offset, round_mode.value_or(0), out);
  return out;
}

CANN_KERNELS(CANN_KERNEL(npu_trans_quant_param));

}  // namespace cann_ops_nn
