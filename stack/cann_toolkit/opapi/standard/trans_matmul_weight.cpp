#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "opdev/footprint.h"
#include "opdev/fractal_nz.h"
#include "opdev/plan.h"
#include "ops/node.h"

using namespace cann;

namespace {

Shape tiled_shape(const Tensor& weight) {
  weight.require_dtype({ACL_FLOAT16, ACL_BF16, ACL_INT8});
  weight.require_rank(2, 6);
  ops::checked_bytes(weight.shape, weight.dtype);
  weight.require_not_empty();
  return nz_storage_shape(weight.shape, weight.dtype);
}

}  // namespace

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray* tensorShape, aclDataType dataType,
                                             uint64_t* weightTensorSize) {
  return guarded("aclnnCalculateMatmulWeightSize", [&] {
    require(tensorShape != nullptr, kNullArgument, "tensorShape is null");
    require(weightTensorSize != nullptr, kNullArgument, "weightTensorSize is null");
    const std::vector<int64_t> sizes = optional_integers(tensorShape, "tensorShape");
    Tensor weight;
    weight.name = "the weight";
    weight.present = true;
    weight.dtype = dataType;
    weight.shape = Shape(sizes.data(), sizes.size());
    *weightTensorSize = tiled_shape(weight).numel();
  });
}

aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray* tensorShape,
                                           uint64_t* weightTensorSize) {
  return aclnnCalculateMatmulWeightSizeV2(tensorShape, ACL_FLOAT16, weightTensorSize);
}

aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor* mmWeightRef, uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  Tensor tiled;
  Shape storage;
  const aclnnStatus status =
      plan_operator("aclnnTransMatmulWeight", workspaceSize, executor, [&](Plan& plan) {
        const Tensor plain = output(mmWeightRef, "mmWeightRef");
        storage = tiled_shape(plain);
        tiled = plain;
        tiled.format = ACL_FORMAT_FRACTAL_NZ;
        tiled.strides = row_major_strides(plain.shape);
        tiled.storage_numel = storage.numel();
        Footprint::note(tiled, true);
        plan.launch_with_workspace(
            plain.numel() * plain.element_size(), [plain, tiled](void* workspace) {
              const Tensor saved = Tensor::over(workspace, plain.dtype, plain.shape);
              copy_tensor(plain, saved);
              copy_to_nz(saved, tiled);
            });
      });
  if (status != ACLNN_SUCCESS) return status;
  return aclInitTensor(mmWeightRef, tiled.shape.begin(), tiled.rank(), tiled.dtype, nullptr,
                       tiled.offset, tiled.format, storage.begin(), storage.rank(), tiled.storage);
}

CANN_DEFINE_LAUNCH(aclnnTransMatmulWeight);
