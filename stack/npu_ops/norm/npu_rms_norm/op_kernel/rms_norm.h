#pragma once

#include <algorithm>

#include "common/numbers.h"
#include "kernels/rms_norm_args.h"
#include "opdev/dispatch.h"

namespace cann {

struct RmsNormForwardArgs : RmsNormArgs {
  using RmsNormArgs::RmsNormArgs;
  Matrix y;
  float epsilon = 0.0f;
};
CANN_DECLARE_KERNEL(rms_norm, RmsNormForwardArgs);
CANN_DECLARE_KERNEL(gemma_rms_norm, RmsNormForwardArgs);  // With 1 + gamma.

// grad_gamma is summed in blocks of rows that depend on the shape alone, not on the threads.
struct RmsNormGradArgs : RmsNormArgs {
  using RmsNormArgs::RmsNormArgs;
  Matrix grad_y, grad_x;
  Matrix grad_gamma;            // One row of float32.
  float* block_sums = nullptr;  // [blocks(), block_stride()]

  // 32 rows make a block's own sums a small part of its traffic. 64 blocks bound the workspace.
  int64_t block_rows() const { return std::max<int64_t>(32, ceil_div(x.rows(), 64)); }
  int64_t blocks() const { return ceil_div(x.rows(), block_rows()); }
  // Whole cache lines, so that no two threads write to one.
  int64_t block_stride() const { return round_up(x.columns(), 16); }
};
CANN_DECLARE_KERNEL(rms_norm_grad, RmsNormGradArgs);

}  // namespace cann
