#pragma once

#include "kernels/gated_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct DequantSituQuantArgs {
  Matrix x, y;
  // All optional. One that has a single column applies to every column.
  Matrix weight_scale, bias;         // A row for each group.
  Matrix quant_scale, quant_offset;  // One row.
  Matrix activation_scale, counts;   // One column.
  Matrix y_scale;
  Halves halves;
  float beta, linear_beta;
  bool is_static;
};
CANN_DECLARE_KERNEL(dequant_situ_quant, DequantSituQuantArgs);

}  // namespace cann
