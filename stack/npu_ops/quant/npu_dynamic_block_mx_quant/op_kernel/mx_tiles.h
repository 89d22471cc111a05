#pragma once

#include "kernels/mx_quant.h"

namespace cann {

// Both outputs have the same codes, which are written once.
CANN_DECLARE_KERNEL(quantize_mx_tiles, MxQuantArgs);

}  // namespace cann
