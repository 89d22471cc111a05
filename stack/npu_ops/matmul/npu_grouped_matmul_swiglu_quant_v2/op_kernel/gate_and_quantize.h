#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// Quantises silu(left half) * right half of each row of `sums`.
struct GateAndQuantizeArgs {
  Matrix sums;      // Dense float32, which the kernel overwrites.
  Matrix y, scale;  // They may have more rows.
  aclDataType dtype;
  bool is_mx;  // Otherwise each row has one float32 scale.
};
CANN_DECLARE_KERNEL(gate_and_quantize, GateAndQuantizeArgs);

}  // namespace cann
