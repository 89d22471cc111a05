#include "aclnnop/aclnn_swiglu_group_quant_grad.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> swiglu_group_quant_backward(const Tensor& grad_y, const Tensor& x,
                                                       const OptionalTensor& weight,
                                                       const OptionalTensor& y_origin,
                                                       const OptionalTensor& group_index,
                                                       double clamp_limit) {
  Tensor grad_x = empty(x, x.sizes());
  Tensor grad_weight = empty(x, weight ? shape_of(*weight) : Shape{0}, at::kFloat);
  ACLNN_CMD(aclnnSwigluGroupQuantGrad, grad_y, x, weight, y_origin, group_index, clamp_limit,
            grad_x, weight ? grad_weight : Tensor());
  return {grad_x, grad_weight};
}

CANN_KERNELS(CANN_KERNEL(swiglu_group_quant_backward));

}  // namespace cann_ops_nn
