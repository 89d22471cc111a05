#pragma once

#include "kernels/mx_quant.h"

namespace cann {

// The values are those of quant_mode.
enum class SwigluQuantMode { kBlock = 0, kMx = 1, kStatic = 2, kDynamic = 3, kMxV2 = 5 };

inline constexpr int kSwigluQuantBlock = 128;
// Modes 0 and 1 raise the peak of an FP8 block to this.
inline constexpr float kSwigluLeastBlockPeak = 1e-4f;

struct SwigluQuantArgs {
  SwigluQuantMode mode = SwigluQuantMode::kBlock;
  Matrix x;
  Matrix weight, counts;  // Optional columns.
  Matrix origin;          // Optional.
  MxOutput y;             // Outside the MX modes the scales are float32; in mode 2 they are read.
  MxRecipe recipe;        // Only its dtype, outside the MX modes.
  float limit = -1.0f, alpha = 1.0f, bias = 0.0f;
  bool round_scale = false;
  float dst_type_max = 0.0f;
};
CANN_DECLARE_KERNEL(swiglu_group_quant, SwigluQuantArgs);

}  // namespace cann
