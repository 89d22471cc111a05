#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct ConfidenceHeadArgs {
  Matrix hidden, embedding;  // A row for each result. The second is optional.
  Matrix weight;             // One row, as wide as both.
  Matrix temperature;        // Optional: one element.
  Matrix bias, out;          // One row. The first is optional.
  float low, high;
};
CANN_DECLARE_KERNEL(confidence_head, ConfidenceHeadArgs);

}  // namespace cann
