#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct PackNibblesArgs {
  Matrix values;  // int32, or float32 that is encoded as E2M1.
  Matrix out;     // Bytes or words.
};
CANN_DECLARE_KERNEL(pack_nibbles, PackNibblesArgs);

}  // namespace cann
