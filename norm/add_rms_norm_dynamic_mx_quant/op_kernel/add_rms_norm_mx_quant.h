#pragma once

#include "kernels/mx_quant.h"

namespace cann {

struct AddRmsNormMxQuantArgs {
  Matrix x1, x2, sum;
  Matrix x3;           // Optional.
  Matrix gamma, beta;  // One row each, of x1's dtype or float32. The second is optional.
  Matrix rstd;         // Optional: one column.
  MxOutput y;
  MxRecipe recipe;
  float epsilon = 0.0f;
};
CANN_DECLARE_KERNEL(add_rms_norm_mx_quant, AddRmsNormMxQuantArgs);

}  // namespace cann
