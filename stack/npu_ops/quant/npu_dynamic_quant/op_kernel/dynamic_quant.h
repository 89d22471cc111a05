#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

enum class ScalePer { kToken, kTensor, kChannel };

struct DynamicQuantArgs {
  ScalePer mode;
  Matrix x, y;
  Matrix scale;          // One column; for kChannel, a row for each batch.
  Matrix offset;         // Like the scale. With it the quantisation is asymmetric.
  Matrix smooth_scales;  // Optional: a row for each group; for kChannel, one column.
  Matrix group_ends;     // Optional.
  int64_t batch_rows;
  aclDataType dtype;
  float largest;  // What the peak is mapped to.
  float least;    // With an offset: what the least value is mapped to.
};
CANN_DECLARE_KERNEL(dynamic_quant, DynamicQuantArgs);

}  // namespace cann
