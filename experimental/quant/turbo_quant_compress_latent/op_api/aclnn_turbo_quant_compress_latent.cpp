#include "aclnn_turbo_quant_compress_latent.h"

#include "../op_kernel/compress_latent.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnTurboQuantCompressLatentGetWorkspaceSize(const aclTensor* latentIn,
                                                          const aclTensor* centroidsIn,
                                                          const aclTensor* out,
                                                          uint64_t* workspaceSize,
                                                          aclOpExecutor** executor) {
  return plan_operator("turbo_quant_compress_latent", workspaceSize, executor, [&](Plan& plan) {
    using Args = CompressLatentArgs;
    const Tensor latent = input(latentIn, "latent"), centroids = input(centroidsIn, "centroids");
    const Tensor packed = output(out, "out");

    latent.require_dtype({ACL_FLOAT});
    latent.require_rank(2, 2);
    latent.require_shape({latent.shape[0], Args::kWidth});
    centroids.require_dtype({ACL_FLOAT});
    centroids.require_numel(Args::kCentroids);
    packed.require_dtype({ACL_UINT8});
    packed.require_shape({latent.shape[0], Args::kRowBytes});
    if (latent.numel() == 0) return;

    const Args args{Matrix(latent), Matrix(packed), Matrix::single_column(centroids)};
    plan.launch([args] { dispatch::compress_latent(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnTurboQuantCompressLatent);
