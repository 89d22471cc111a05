#include "aclnnop/aclnn_turbo_quant_compress_latent.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor turbo_quant_compress_latent(const Tensor& latent, const Tensor& centroids) {
  constexpr int64_t kRowBytes = 320;
  check_rank(latent, "latent", 2);
  Tensor out = empty(latent, {latent.size(0), kRowBytes}, at::kByte);
  ACLNN_CMD(aclnnTurboQuantCompressLatent, latent, centroids, out);
  return out;
}

CANN_KERNELS(CANN_KERNEL(turbo_quant_compress_latent));

}  // namespace cann_ops_nn
