#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct FlatQuantArgs {
  Tensor x, p1, p2;   // p2 is optional.
  Matrix out, scale;  // A row for each token.
  bool fp4;           // Otherwise int4.
  float clip_ratio, dst_type_max;
};
CANN_DECLARE_KERNEL(flat_quant, FlatQuantArgs);

}  // namespace cann
