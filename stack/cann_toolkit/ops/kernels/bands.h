// A depthwise convolution that makes its own image, a band of rows at a time.
//
// In a mobile network, the image between a convolution and the depthwise one after it is the
// largest tensor. Made whole, it leaves the cache before it is read. A band stays there.
#pragma once

#include "ops/kernels/depthwise.h"

namespace cann::CANN_ISA {

bool bands_pay(const ops::Window& window, const Tensor& x);

// The memory of `whole.x` is only room for each thread's band.
void convolve_in_bands(const Depthwise& whole, const ops::PixelMaker& make_pixels);

}  // namespace cann::CANN_ISA
