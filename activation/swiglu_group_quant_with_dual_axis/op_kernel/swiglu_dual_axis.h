#pragma once

#include "kernels/swiglu_dual_axis_checks.h"

namespace cann {

struct SwigluDualAxisArgs {
  Matrix x;
  Matrix weight, origin;  // Optional. The first is one column.
  SwigluAttributes attributes;
  MxQuantArgs y;
};
CANN_DECLARE_KERNEL(swiglu_dual_axis, SwigluDualAxisArgs);

}  // namespace cann
