// For op_api: what the SwiGLU that is quantised along both axes and its gradient both check.
#pragma once

#include <cmath>

#include "kernels/gated_args.h"
#include "kernels/mx_checks.h"

namespace cann {

struct SwigluAttributes {
  float limit;  // The clamp is off unless this is positive.
  float alpha, bias;
};

inline SwigluAttributes checked_swiglu_attributes(float limit, float alpha, float bias) {
  require(limit == -1 || (limit > 0 && std::isfinite(limit)), kInvalid, "clamp_limit is ", limit,
          ", but it must be finite and positive, or -1 for no clamp");
  require(alpha > 0 && std::isfinite(alpha), kInvalid, "alpha is ", alpha,
          ", but it must be finite and positive");
  require(std::isfinite(bias), kInvalid, "bias is ", bias, ", but it must be finite");
  return {limit, alpha, bias};
}

inline MxRecipe checked_dual_axis_recipe(int64_t dst_type, int64_t quant_mode) {
  require(quant_mode == 1, kInvalid, "quant_mode is ", quant_mode, ", but it must be 1");
  return checked_mx_recipe(checked_fp8(dst_type), nullptr, static_cast<int>(MxScale::kScaleUp));
}

// Gives the shape of the activation.
inline Shape check_dual_axis_inputs(const Tensor& x, const Tensor& weight,
                                    const Tensor& group_index) {
  x.require_dtype(k16BitFloatTypes);
  x.require_rank(2, 2);
  x.require_not_empty();
  x.require_that(x.shape[1] % (2 * kMxBlock) == 0, kInvalid,
                 "its last dimension must be a multiple of 64");
  weight.require_dtype(kFloatTypes);
  group_index.require_dtype({ACL_INT64});
  require(!weight || group_index, kInvalid, "weight needs group_index");
  return halved_shape(x, -1, kInvalid);
}

}  // namespace cann
