#pragma once

#include "kernels/gated_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct GegluArgs : GatedArgs {
  Matrix gelu;
  bool is_exact = false;  // Otherwise it is the tanh form.
};
CANN_DECLARE_KERNEL(geglu, GegluArgs);

struct GegluGradArgs : GatedGradArgs {
  bool is_exact = false;
};
CANN_DECLARE_KERNEL(geglu_grad, GegluGradArgs);

}  // namespace cann
