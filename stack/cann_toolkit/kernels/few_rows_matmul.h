// The product of a decoding step: a few rows times int8 or int4 weights, which are read once.
#pragma once

#include "cube/gemm.h"
#include "kernels/product_scales.h"

namespace cann::CANN_ISA {

// `weights` is [N, K]. With an integer engine the left operand is int8 and the sums are exact.
// With another it is floats that are exact in that engine, and the weights may have scales.
// Returns false, having done nothing, if the product does not suit this path.
bool multiply_few_rows(cube::Engine engine, const cube::Operand& left, const Tensor& weights,
                       const BlockScales& blocks, cube::Sizes sizes, cube::Epilogue epilogue);

}  // namespace cann::CANN_ISA
