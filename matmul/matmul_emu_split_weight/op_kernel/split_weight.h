#pragma once

#include "opdev/dispatch.h"
#include "opdev/tensor.h"

namespace cann {

struct SplitWeightArgs {
  Tensor x, high, low, y;
  float low_scale;
};
CANN_DECLARE_KERNEL(split_weight_matmul, SplitWeightArgs);

}  // namespace cann
