#pragma once

#include "kernels/rotary.h"

namespace cann {

// A row turns into its product with `rotate`, [D, D].
struct RotaryMatrixArgs : RotaryArgs {
  Matrix rotate;
};
CANN_DECLARE_KERNEL(rotary_by_matrix, RotaryMatrixArgs);

}  // namespace cann
