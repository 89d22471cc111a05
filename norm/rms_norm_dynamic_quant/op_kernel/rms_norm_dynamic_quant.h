#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct RmsNormQuantArgs {
  Matrix x, y;
  Matrix gamma, beta, smooth_scales;  // One row each; the last two are optional.
  Matrix scale;                       // One column.
  float epsilon;
};
CANN_DECLARE_KERNEL(rms_norm_dynamic_quant, RmsNormQuantArgs);

}  // namespace cann
