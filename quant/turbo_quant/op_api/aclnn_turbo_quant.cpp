#include "aclnn_turbo_quant.h"

#include "kernels/compress_latent.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnTurboQuantGetWorkspaceSize(const aclTensor* latentIn, const aclTensor* centroidsIn,
                                            const aclTensor* yOut, const aclTensor* scaleOut,
                                            uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("turbo_quant", workspaceSize, executor, [&](Plan& plan) {
    const Tensor latent = input(latentIn, "latent"), centroids = input(centroidsIn, "centroids");
    const Tensor y = output(yOut, "y"), scale = output(scaleOut, "scale");

    CompressLatentArgs args(latent, centroids, y, CompressLatentArgs::kCodeBytes);
    centroids.require_rank(1, 1);
    scale.require_dtype({ACL_FLOAT16});
    scale.require_shape({latent.shape[0]});
    args.lengths = Matrix::single_column(scale);
    if (latent.numel() > 0) plan.launch([args] { dispatch::compress_latent(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnTurboQuant);
