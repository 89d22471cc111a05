// The gradient of SwiGLU with both halves clamped, as a formula for the loops of gated.h.
#pragma once

#include "simd/simd.h"
#include "simd/stages.h"

namespace cann::CANN_ISA {

// weigh(grad_y) gives the gradient of the activation itself. The clamp also stops that of a NaN.
template <class T, bool kClamps = true, class Weigh>
auto clipped_swiglu_gradient(float limit, float alpha, float bias, Weigh weigh) {
  const auto capped = [=](VecF gate) { return kClamps ? at_most(gate, limit) : gate; };
  return Stages([=](VecF gate, VecF) { return sigmoid<T>(capped(gate) * alpha); },
                [=](VecF s, VecF dy, VecF gate, VecF up) {
                  // A gate above the limit gets no gradient, but its clamped value counts for the
                  // linear half.
                  const VecF g = capped(gate), dy_s = weigh(dy) * s;
                  const VecF linear = (kClamps ? clamp(up, -limit, limit) : up) + bias;
                  const VecF grad_gate = dy_s * linear * fma(g * alpha, 1.0f - s, 1.0f);
                  if (!kClamps) return Pair{grad_gate, dy_s * g};
                  return Pair{gate <= limit ? grad_gate : VecF{},
                              abs(up) <= limit ? dy_s * g : VecF{}};
                });
}

}  // namespace cann::CANN_ISA
