#pragma once

#include "kernels/gated_args.h"
#include "kernels/mx_quant.h"

namespace cann {

struct SituMxQuantArgs {
  Matrix x;
  Halves halves;
  float beta, linear_beta;
  MxRecipe recipe;
  MxOutput y;
};
CANN_DECLARE_KERNEL(situ_mx_quant, SituMxQuantArgs);

}  // namespace cann
