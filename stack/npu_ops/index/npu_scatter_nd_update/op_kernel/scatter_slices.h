#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// Row i of `updates` goes to the row of `target` that row i of `indices` names.
struct ScatterSlicesArgs {
  Matrix target, indices, updates;
  Shape sizes;  // Of the dimensions that make the rows of `target`.
};
CANN_DECLARE_KERNEL(scatter_slices, ScatterSlicesArgs);

}  // namespace cann
