#pragma once

#include "common/numbers.h"
#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// The width of every block is a multiple of this.
inline constexpr int kBlockUnit = 64;

struct BlockQuantArgs {
  Matrix x, y, scale;
  int64_t batch_rows = 0;  // Blocks start again every so many rows.
  int64_t block_rows = 1, block_columns = kBlockUnit;
  float largest = 127;  // What a block's peak is mapped to.
  float greatest_scale = kInfinity;
};
CANN_DECLARE_KERNEL(block_quant, BlockQuantArgs);

}  // namespace cann
