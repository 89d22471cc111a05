#pragma once

#include "kernels/mx_quant.h"

namespace cann {

struct MxToBlockArgs {
  MxOutput x, y;         // Both with their scales along the rows.
  Matrix column_scales;  // The same scales as those of y, in the layout for columns.
  aclDataType from, to;
  int64_t batch_rows;
};
CANN_DECLARE_KERNEL(mx_to_block_mx_quant, MxToBlockArgs);

}  // namespace cann
