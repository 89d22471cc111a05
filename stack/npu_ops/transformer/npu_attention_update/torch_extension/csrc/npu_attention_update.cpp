#include "aclnnop/aclnn_attention_update.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_attention_update(const Tensors& lse, const Tensors& local_out,
                                                int64_t update_type) {
  CANN_CHECK(!lse.empty() && !local_out.empty(), "lse and local_out must each have a tensor");
  const Tensor out = empty(local_out[0], local_out[0].sizes());
  const Tensor lse_out = update_type == 1 ? empty(lse[0], lse[0].sizes()) : Tensor();
  const at::TensorList log_sums(lse), parts(local_out);
  ACLNN_CMD(aclnnAttentionUpdate, log_sums, parts, update_type, out, lse_out);
  return {out, lse_out};
}

CANN_KERNELS(CANN_KERNEL(npu_attention_update));

}  // namespace cann_ops_nn
