#pragma once

#include "kernels/mx_quant.h"

namespace cann {

struct RotateQuantArgs {
  Tensor x;                  // [..., N]
  Tensor rotations;          // [groups, 1 or N / K, K, K]
  Matrix alpha, group_list;  // Optional columns.
  bool list_has_counts = false;
  aclDataType integer = ACL_DT_UNDEFINED;  // int8 or int4; otherwise the recipe holds.
  MxRecipe recipe;
  MxOutput y;  // With integers, the scales are a column of float32.
};
CANN_DECLARE_KERNEL(rotate_quant, RotateQuantArgs);

}  // namespace cann
