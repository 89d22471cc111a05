#pragma once

#include "kernels/cla_gate_args.h"
#include "kernels/mx_quant.h"

namespace cann {

struct ClaGateQuantArgs {
  Matrix attention[kClaBranches];  // [T, N * D]
  Matrix logits[kClaBranches];     // [T, N]
  int64_t head_size = 0;
  MxQuantArgs blend;
};
CANN_DECLARE_KERNEL(cla_gate_quant, ClaGateQuantArgs);

}  // namespace cann
