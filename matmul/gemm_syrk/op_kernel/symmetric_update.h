#pragma once

#include "opdev/dispatch.h"
#include "opdev/tensor.h"

namespace cann {

// c = alpha * (a @ a^T) + beta * c
struct SymmetricUpdateArgs {
  Tensor a, c;  // [.., M, K] and [.., M, M]
  float alpha, beta;
};
CANN_DECLARE_KERNEL(symmetric_update, SymmetricUpdateArgs);

}  // namespace cann
