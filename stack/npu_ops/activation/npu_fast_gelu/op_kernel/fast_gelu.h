#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// Each matrix is one row.
struct FastGeluArgs {
  Matrix x, y;
};
CANN_DECLARE_KERNEL(fast_gelu, FastGeluArgs);

struct FastGeluGradArgs {
  Matrix grad_y, x, grad_x;
};
CANN_DECLARE_KERNEL(fast_gelu_grad, FastGeluGradArgs);

}  // namespace cann
