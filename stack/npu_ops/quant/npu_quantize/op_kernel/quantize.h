#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct QuantizeArgs {
  Matrix x, y;
  Matrix scales, offsets;        // One row each. The offsets are optional.
  aclDataType dtype = ACL_INT8;  // For int4, each element of y holds eight.
  bool by_column = false;        // Otherwise the rows take the scales in turn, over and over.
  bool divides = false;
};
CANN_DECLARE_KERNEL(quantize_statically, QuantizeArgs);

}  // namespace cann
