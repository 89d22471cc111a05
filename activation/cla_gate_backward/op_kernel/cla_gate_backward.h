#pragma once

#include "kernels/cla_gate_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct ClaGateBackwardArgs {
  struct Branch {
    Matrix attention, grad_attention;  // [T * N, D]
    Matrix logits, grad_logits;        // One row each.
  };

  Matrix grad;  // [T * N, D]
  Branch branches[kClaBranches];
};
CANN_DECLARE_KERNEL(cla_gate_backward, ClaGateBackwardArgs);

}  // namespace cann
