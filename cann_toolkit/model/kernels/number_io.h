// Stretches of a tensor of any type as float32, converted as ONNX's Cast does.
#pragma once

#include "model/kernels/float_io.h"

namespace cann::CANN_ISA {

const float* read_numbers(const Tensor& tensor, int64_t offset, int64_t count, float* tile);
void write_numbers(const float* values, const Tensor& tensor, int64_t offset, int64_t count);

}  // namespace cann::CANN_ISA
