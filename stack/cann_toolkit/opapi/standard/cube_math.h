// What the argument cubeMathType does to the operands of a product.
#pragma once

#include "opapi/standard/program.h"

namespace cann::standard {

void require_cube_math_type(int8_t type);

// `x` as an operand of a product of `dtype`. It is `x` itself if no value changes.
Tensor cube_operand(Program& program, const Tensor& x, aclDataType dtype, int8_t type);

}  // namespace cann::standard
