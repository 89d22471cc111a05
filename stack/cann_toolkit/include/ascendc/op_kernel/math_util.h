// The integer helpers of CANN's opbase, for kernels.
#pragma once

#include "../kernel_operator.h"

namespace Ops::Base {

using namespace AscendC;

template <class T>
constexpr T FloorDiv(T a, T b) {
  return b == 0 ? a : a / b;
}
template <class T>
constexpr T CeilDiv(T a, T b) {
  return b == 0 ? a : a / b + (a % b > 0);
}
template <class T>
constexpr T FloorAlign(T a, T b) {
  return b == 0 ? 0 : a / b * b;
}
template <class T>
constexpr T CeilAlign(T a, T b) {
  return CeilDiv(a, b) * b;
}

}  // namespace Ops::Base
