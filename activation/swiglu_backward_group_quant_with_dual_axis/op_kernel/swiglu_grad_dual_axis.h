#pragma once

#include "kernels/swiglu_dual_axis_checks.h"

namespace cann {

struct SwigluGradDualAxisArgs {
  Matrix grad_y, x;
  Matrix origin, weight, grad_weight;  // All or none. The last two are columns.
  SwigluAttributes attributes;
  MxQuantArgs grad_x;
};
CANN_DECLARE_KERNEL(swiglu_grad_dual_axis, SwigluGradDualAxisArgs);

}  // namespace cann
