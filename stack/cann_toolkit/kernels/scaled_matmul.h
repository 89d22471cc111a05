// A matrix product with dequantisation before it and scales, bias, activation and quantisation
// after it. The fused, the quantised and the grouped matmuls are all this kernel.
#pragma once

#include "kernels/mx_recipe.h"
#include "kernels/product_scales.h"
#include "opdev/dispatch.h"
#include "opdev/function_ref.h"

namespace cann {

// What becomes of the value v once it is scaled.
enum class LastStep {
  kNone,
  kRelu,
  kGeluTanh,
  kGeluErf,
  kScale,     // alpha * v
  kAdd,       // alpha * v + beta * other
  kMultiply,  // v * other
};

constexpr bool is_integer_code(aclDataType dtype) { return dtype == ACL_INT8 || dtype == ACL_INT4; }

// out = last_step((left * right + integer bias) * column_scale * row_scale + offset + float bias)
struct ScaledProduct {
  Tensor left, right;  // [M, K] and [N, K]: floats, int8, int4, FP8, FP4 or HiFloat8.
  Tensor left_mx_scale, right_mx_scale;  // Optional E8M0, [M or N, ceil(K / 64), 2].
  BlockScales left_blocks, right_blocks;
  Precision precision = Precision::kFull;
  Tensor row_scale;  // Optional, [M].
  // Optional, [N]. Without `offset`, an int8 result gets the offsets that a packed scale holds.
  Tensor column_scale, offset, bias;
  bool adds_bias_first = false;  // Puts a float bias where an integer one goes.
  LastStep last_step = LastStep::kNone;
  Tensor other;  // [M, N] floats. It may be `out`.
  float alpha = 1, beta = 1;
  Tensor out;        // [M, N]: floats, int8, int32 or HiFloat8; or with out_scale, MX elements.
  Tensor out_scale;  // Optional E8M0, [M, ceil(N / 64), 2]. The values pass through bfloat16.
  MxRecipe recipe;

  // Only these take an integer bias, or give an int32 result.
  bool has_integer_sums() const {
    return is_integer_code(left.dtype) && is_integer_code(right.dtype) && !right_blocks.scale;
  }
};

struct ScaledMatmulArgs {
  int64_t count;
  FunctionRef<ScaledProduct(int64_t)> product;  // All have the same types and kinds of scale.
  bool have_equal_sizes = false;
};
CANN_DECLARE_KERNEL(scaled_matmul, ScaledMatmulArgs);

}  // namespace cann
