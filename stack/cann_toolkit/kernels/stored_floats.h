// The product of a decoding step with float weights, which too few rows use to repay packing.
#pragma once

#include "cube/gemm.h"

namespace cann::CANN_ISA {

// `weights` is [N, K]. It sums in another order than Cube, which deterministic mode must not allow.
// Returns false, having done nothing, if the product does not suit this path.
bool multiply_stored_floats(const cube::Operand& left, const Tensor& weights, cube::Sizes sizes,
                            cube::Epilogue epilogue);

}  // namespace cann::CANN_ISA
