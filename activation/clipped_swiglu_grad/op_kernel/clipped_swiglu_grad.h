#pragma once

#include "kernels/gated_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct ClippedSwigluGradArgs : GatedGradArgs {
  float limit = 0.0f, alpha = 1.0f, bias = 0.0f;
};
CANN_DECLARE_KERNEL(clipped_swiglu_grad, ClippedSwigluGradArgs);

}  // namespace cann
