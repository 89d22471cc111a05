#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct TopKTopPArgs {
  Matrix logits;
  Matrix p, k;  // Optional: one column each.
  Matrix y;
};
CANN_DECLARE_KERNEL(top_k_top_p, TopKTopPArgs);

}  // namespace cann
