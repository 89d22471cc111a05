#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct PackScalesArgs {
  Matrix scale, offset, out;  // One row each. The offset is optional.
  bool rounds;
};
CANN_DECLARE_KERNEL(pack_scales, PackScalesArgs);

}  // namespace cann
