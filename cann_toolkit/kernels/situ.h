// SiTU, a gated unit that tanh bounds, and its gradient. Only kernel files can include this.
#pragma once

#include "simd/simd.h"

namespace cann::CANN_ISA {

// (gate, up) -> y. Pass it by value, so that its constants stay in registers.
class Situ {
 public:
  // The linear half is bounded only if linear_beta is positive.
  Situ(float beta, float linear_beta)
      : beta_(beta),
        inverse_beta_(1.0f / beta),
        linear_beta_(linear_beta),
        inverse_linear_beta_(1.0f / linear_beta) {}

  CANN_INLINE VecF operator()(VecF gate, VecF up) const {
    if (linear_beta_ > 0) up = tanh(up * inverse_linear_beta_) * linear_beta_;
    return times_sigmoid(tanh(gate * inverse_beta_) * beta_, gate) * up;
  }

  // {for the gate, for the linear half}
  CANN_INLINE Pair gradient(VecF dy, VecF gate, VecF up) const {
    const VecF t = tanh(gate * inverse_beta_), s = sigmoid(gate);
    const VecF bounded = t * beta_, dy_s = dy * s;
    VecF grad_up = dy_s * bounded;
    if (linear_beta_ > 0) {
      const VecF k = tanh(up * inverse_linear_beta_);
      up = k * linear_beta_, grad_up *= fma(-k, k, 1.0f);
    }
    return {dy_s * up * fma(bounded, 1.0f - s, fma(-t, t, 1.0f)), grad_up};
  }

 private:
  float beta_, inverse_beta_, linear_beta_, inverse_linear_beta_;
};

}  // namespace cann::CANN_ISA
