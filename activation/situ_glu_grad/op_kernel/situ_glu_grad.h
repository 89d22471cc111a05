#pragma once

#include "kernels/gated_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct SituGluGradArgs : GatedGradArgs {
  float beta = 1.0f, linear_beta = 0.0f;
};
CANN_DECLARE_KERNEL(situ_glu_grad, SituGluGradArgs);

}  // namespace cann
