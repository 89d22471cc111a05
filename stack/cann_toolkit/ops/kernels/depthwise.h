// A convolution with one filter for each channel. That is no product worth packing, so the Vector
// unit takes it.
#pragma once

#include "cube/gemm.h"
#include "ops/window.h"

namespace cann::CANN_ISA {

struct Depthwise {
  const ops::Window& window;
  const Tensor& x;
  const float* filters;  // [taps, channels], with room for a vector after its end.
  cube::Epilogue epilogue;
  cube::Place out;       // Where the epilogue will write.
  float zero_point = 0;  // Of an image of bytes, whose sums the epilogue gets as int32.
};

// With bytes, a sum of this many taps is still exact in float32.
inline constexpr int64_t kMostExactTaps = (1 << 24) / (255 * 255);

void convolve_depthwise(const Depthwise& convolution);

}  // namespace cann::CANN_ISA
