#pragma once

#include "kernels/gated_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct SituGluArgs : GatedArgs {
  float beta = 1.0f, linear_beta = 0.0f;
};
CANN_DECLARE_KERNEL(situ_glu, SituGluArgs);

}  // namespace cann
