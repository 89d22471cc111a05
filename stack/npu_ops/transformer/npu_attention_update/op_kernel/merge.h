#pragma once

#include <vector>

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct MergeArgs {
  static constexpr int kMostParts = 16;
  std::vector<Matrix> parts, log_sums;  // [n, D], and one float32 column.
  Matrix out, log_sum;                  // The second is optional.
};
CANN_DECLARE_KERNEL(merge_attentions, MergeArgs);

}  // namespace cann
