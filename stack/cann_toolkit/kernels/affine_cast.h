// Quantising with scales and offsets that are given. Only kernel files can include this.
#pragma once

#include "kernels/floats.h"

namespace cann::CANN_ISA {

// x * scale + offset, or x / scale + offset. Each step is rounded to float32.
struct Affine {
  const float* scales;
  const float* offsets;  // Optional.
  bool per_element;      // Otherwise each has one value.
  bool divides = false;
};

// The saturating cast to int8, uint8, int32, int4 (an even count), FP8 or HiFloat8. NaN becomes 0.
void affine_cast(Floats values, int64_t count, Affine affine, aclDataType dtype, uint8_t* codes);

}  // namespace cann::CANN_ISA
