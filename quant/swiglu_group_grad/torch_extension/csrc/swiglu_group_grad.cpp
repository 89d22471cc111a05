#include "aclnnop/aclnn_swiglu_group_grad.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> swiglu_group_backward(const Tensor& grad_output, const Tensor& x,
                                                 const OptionalTensor& weight,
                                                 const OptionalTensor& y_origin,
                                                 const OptionalTensor& group_index,
                                                 double clamp_limit) {
  Tensor grad_x = empty(x, x.sizes());
  Tensor grad_weight = weight ? empty(x, weight->sizes(), at::kFloat) : Tensor();
  ACLNN_CMD(aclnnSwigluGroupGrad, grad_output, x, weight, y_origin, group_index,
            static_cast<float>(clamp_limit), grad_x, grad_weight);
  return {grad_x, grad_weight};
}

CANN_KERNELS(CANN_KERNEL(swiglu_group_backward));

}  // namespace cann_ops_nn
