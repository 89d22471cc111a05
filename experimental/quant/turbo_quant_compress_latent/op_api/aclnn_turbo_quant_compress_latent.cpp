#include "aclnn_turbo_quant_compress_latent.h"

#include "kernels/compress_latent.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnTurboQuantCompressLatentGetWorkspaceSize(const aclTensor* latentIn,
                                                          const aclTensor* centroidsIn,
                                                          const aclTensor* out,
                                                          uint64_t* workspaceSize,
                                                          aclOpExecutor** executor) {
  return plan_operator("turbo_quant_compress_latent", workspaceSize, executor, [&](Plan& plan) {
    constexpr int64_t kRowBytes = 320;
    const Tensor latent = input(latentIn, "latent"), centroids = input(centroidsIn, "centroids");
    const Tensor packed = output(out, "out");

    const CompressLatentArgs args(latent, centroids, packed, kRowBytes);
    if (latent.numel() > 0) plan.launch([args] { dispatch::compress_latent(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnTurboQuantCompressLatent);
