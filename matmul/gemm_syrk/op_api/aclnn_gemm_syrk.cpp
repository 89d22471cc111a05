#include "aclnn_gemm_syrk.h"

#include "../op_kernel/symmetric_update.h"
#include "opdev/plan.h"
#include "opdev/scalar.h"

using namespace cann;

namespace {

// Whether the stretches of memory that two tensors span have a byte in common.
bool overlap(const Tensor& first, const Tensor& second) {
  const auto starts_within = [](const Tensor& inner, const Tensor& outer) {
    uint64_t elements = 1;
    for (int i = 0; i < outer.rank(); ++i) elements += (outer.shape[i] - 1) * outer.strides[i];
    const auto address = [](const Tensor& t) { return reinterpret_cast<uintptr_t>(t.data()); };
    return address(inner) - address(outer) < elements * outer.element_size();
  };
  return first.numel() > 0 && second.numel() > 0 &&
         (starts_within(first, second) || starts_within(second, first));
}

}  // namespace

aclnnStatus aclnnGemmSyrkGetWorkspaceSize(const aclTensor* a, aclTensor* cRef,
                                          const aclScalar* alphaOptional,
                                          const aclScalar* betaOptional, bool transposeX,
                                          const char* fillMode, uint64_t* workspaceSize,
                                          aclOpExecutor** executor) {
  return plan_operator("gemm_syrk", workspaceSize, executor, [&](Plan& plan) {
    SymmetricUpdateArgs args{input(a, "a"), output(cRef, "c"),
                             optional_float(alphaOptional, "alpha").value_or(1),
                             optional_float(betaOptional, "beta").value_or(1)};
    require_a5("this operator");
    require(fillMode == nullptr || std::strcmp(fillMode, "full") == 0, kInvalid, "fill_mode is '",
            fillMode, "', but it must be full");
    args.a.require_dtype(k16BitFloatTypes);
    args.c.require_dtype_of(args.a);
    args.a.require_rank(2, 6);
    if (transposeX) args.a = args.a.transposed(-1, -2);
    args.c.require_shape(args.a.shape.with(-1, args.a.shape[-2]));
    require(!overlap(args.a, args.c), kInvalid, "c overlaps a in memory, but it is written");
    plan.launch([args] { dispatch::symmetric_update(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnGemmSyrk);
