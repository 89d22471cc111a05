// The rotary embedding and its gradients. Several operators are these kernels.
#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// Which two elements of a row turn together.
enum class Pairing {
  kHalves,
  kNeighbours,
  kNeighboursToHalves,  // Neighbours in x, which become halves in y and in the tables.
};

// cos and sin are already broadcast to the shape of x. y may be x, unless the pairing moves
// elements.
struct RotaryArgs {
  Matrix x, cos, sin, y;
  Pairing pairing = Pairing::kHalves;
  bool transposed = false;  // The transposed map takes the gradient of y to that of x.
};
CANN_DECLARE_KERNEL(rotary, RotaryArgs);

// The transposed map, and with it the gradients of the tables. Each of their rows comes from
// `repeats` consecutive rows of the other matrices.
struct RotaryGradArgs : RotaryArgs {
  Matrix forward_x, grad_cos, grad_sin;
  int64_t repeats = 1;
};
CANN_DECLARE_KERNEL(rotary_with_table_grads, RotaryGradArgs);

}  // namespace cann
