#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// The mask is already broadcast.
struct MaskedSoftmaxArgs {
  Matrix source, mask, result;
  float scale;
};
CANN_DECLARE_KERNEL(masked_softmax, MaskedSoftmaxArgs);

// Here the source is the softmax, and the result the gradient of its input.
struct MaskedSoftmaxGradArgs : MaskedSoftmaxArgs {
  Matrix grad_y;
};
CANN_DECLARE_KERNEL(masked_softmax_grad, MaskedSoftmaxGradArgs);

}  // namespace cann
