#include "aclnn_confidence_head_fused.h"

#include "../op_kernel/confidence_head.h"
#include "opdev/plan.h"
#include "opdev/scalar.h"

using namespace cann;

namespace {

// A bound at the end of int32's range, on the side of `unbounded`, stands for none.
float read_bound(const aclScalar* handle, const char* name, float unbounded) {
  const float bound = optional_float(handle, name).value_or(unbounded);
  return bound == std::copysign(0x1p31f, unbounded) ? unbounded : bound;
}

}  // namespace

aclnnStatus aclnnConfidenceHeadFusedGetWorkspaceSize(
    const aclTensor* hidden, const aclTensor* weight, const aclTensor* markovEmbOptional,
    const aclTensor* temperatureOptional, const aclTensor* biasOptional,
    const aclScalar* clampLowOptional, const aclScalar* clampHighOptional, const aclTensor* out,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("confidence_head_fused", workspaceSize, executor, [&](Plan& plan) {
    const Tensor states = input(hidden, "hidden");
    const Tensor weights = input(weight, "weight");
    const Tensor y = output(out, "out");
    const Tensor embedding = optional_input(markovEmbOptional, "markov_emb");
    const Tensor temperature = optional_input(temperatureOptional, "temperature");
    const Tensor bias = optional_input(biasOptional, "bias");
    require_a5("this operator");
    states.require_dtype(k16BitFloatTypes);
    weights.require_dtype_of(states);
    embedding.require_dtype_of(states);
    for (const Tensor* tensor : {&temperature, &bias, &y}) tensor->require_dtype({ACL_FLOAT});
    states.require_rank(2, 3);
    embedding.require_rank(states.rank(), states.rank());
    const int64_t embedding_width = embedding ? embedding.shape[-1] : 0;
    embedding.require_shape(states.shape.with(-1, embedding_width));
    weights.require_shape({states.shape[-1] + embedding_width});
    temperature.require_shape({1});
    bias.require_shape({states.shape[-2]});
    y.require_shape(states.shape.before(-1));
    for (const Tensor* tensor : {&weights, &y})
      tensor->require_that(tensor->numel() <= UINT32_MAX, kInvalid,
                           "it must have below 2^32 elements");

    const ConfidenceHeadArgs args{Matrix(states),
                                  Matrix(embedding),
                                  Matrix(weights),
                                  Matrix(temperature),
                                  Matrix::single_row(bias ? bias.expanded(y.shape) : bias),
                                  Matrix::single_row(y),
                                  read_bound(clampLowOptional, "clamp_low", -kInfinity),
                                  read_bound(clampHighOptional, "clamp_high", kInfinity)};
    if (y.numel() > 0) plan.launch([args] { dispatch::confidence_head(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnConfidenceHeadFused);
