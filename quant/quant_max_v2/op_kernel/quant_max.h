#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct QuantMaxArgs {
  Matrix x, y;  // One row each, so that short rows cost nothing more.
  int64_t rows = 0;
  // Columns. The first is optional, and there is either a scale or a y_scale.
  Matrix group_ends, scale, y_scale, amax;
  float top = 0.0f;  // Without a scale: what a group's peak is mapped to.
};
CANN_DECLARE_KERNEL(quant_max, QuantMaxArgs);

}  // namespace cann
