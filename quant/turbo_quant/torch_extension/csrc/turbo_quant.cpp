#include "aclnnop/aclnn_turbo_quant.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> turbo_quant(const Tensor& latent, const Tensor& centroids) {
  constexpr int64_t kCodeBytes = 256;
  check_rank(latent, "latent", 2);
  // The kernel takes any strides, but a program that relied on that would fail on a card.
  CANN_CHECK(latent.is_contiguous(), "latent has strides ", latent.strides(),
             ", but must be contiguous");
  CANN_CHECK(centroids.is_contiguous(), "centroids has strides ", centroids.strides(),
             ", but must be contiguous");
  Tensor y = empty(latent, {latent.size(0), kCodeBytes}, at::kByte);
  Tensor scale = empty(latent, {latent.size(0)}, at::kHalf);
  ACLNN_CMD(aclnnTurboQuant, latent, centroids, y, scale);
  return {y, scale};
}

CANN_KERNELS(CANN_KERNEL(turbo_quant));

}  // namespace cann_ops_nn
