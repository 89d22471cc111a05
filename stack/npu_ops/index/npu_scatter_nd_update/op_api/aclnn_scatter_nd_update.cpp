#include "aclnn_scatter_nd_update.h"

#include "../op_kernel/scatter_slices.h"
#include "common/minifloat_format.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnScatterNdUpdateGetWorkspaceSize(aclTensor* varRef, const aclTensor* indices,
                                                 const aclTensor* updates, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return plan_operator("npu_scatter_nd_update", workspaceSize, executor, [&](Plan& plan) {
    const Tensor target = output(varRef, "self");
    const Tensor places = input(indices, "indices"), slices = input(updates, "updates");
    target.require_dtype({ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_BOOL, ACL_INT8, ACL_INT64,
                          ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2});
    if (is_fp8(target.dtype)) require_a5("a scatter of FP8");
    target.require_rank(1, kMaxRank);
    places.require_dtype({ACL_INT32, ACL_INT64});
    places.require_rank(2, kMaxRank);
    const int64_t depth = places.shape[-1];
    places.require_that(depth >= 1 && depth <= target.rank(), kInvalid,
                        "its last dimension must be from 1 to the rank of self, ", target.rank());
    slices.require_dtype_of(target);
    slices.require_shape(places.shape.before(-1) + target.shape.from(depth));

    const ScatterSlicesArgs args{Matrix(target, depth), Matrix(places),
                                 Matrix(slices, places.rank() - 1), target.shape.before(depth)};
    plan.launch([args] { dispatch::scatter_slices(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnScatterNdUpdate);
