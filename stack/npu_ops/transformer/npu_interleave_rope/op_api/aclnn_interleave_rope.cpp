#include "aclnn_interleave_rope.h"

#include "kernels/latent_rope_checks.h"
#include "kernels/rotary.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnInterleaveRopeGetWorkspaceSize(const aclTensor* xIn, const aclTensor* cosIn,
                                                const aclTensor* sinIn, aclTensor* out,
                                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_interleave_rope", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), cos = input(cosIn, "cos"), sin = input(sinIn, "sin");
    const Tensor y = output(out, "out");
    require_latent_tables(x, cos, sin);
    x.require_that(x.shape[-1] == kLatentRopeWidth, kInvalid, "its last dimension must be ",
                   kLatentRopeWidth);
    y.require_dtype_of(x);
    y.require_shape(x.shape);
    if (x.numel() == 0) return;

    // With the heads of a token next to each other, they share the widened tables.
    const bool by_token = x.shape[2] == 1 || x.strides[1] < x.strides[2];
    const auto rows_of = [&](const Tensor& tensor) {
      const Tensor whole = tensor.expanded(x.shape);
      return Matrix(by_token ? whole.transposed(1, 2) : whole);
    };
    const RotaryArgs args{rows_of(x), rows_of(cos), rows_of(sin), rows_of(y),
                          Pairing::kNeighboursToHalves};
    plan.launch([args] { dispatch::rotary(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnInterleaveRope);
