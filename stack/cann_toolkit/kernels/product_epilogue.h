// All that happens to the sums of a ScaledProduct.
#pragma once

#include "cube/gemm.h"
#include "kernels/scaled_matmul.h"

namespace cann::CANN_ISA {

// Takes one part of the sums to product.out. It overwrites them on the way.
void finish_product(const ScaledProduct& product, const cube::Result& result);

}  // namespace cann::CANN_ISA
