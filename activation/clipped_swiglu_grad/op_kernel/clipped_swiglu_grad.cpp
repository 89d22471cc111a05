#include "clipped_swiglu_grad.h"

#include "kernels/gated.h"

namespace cann::CANN_ISA {

void clipped_swiglu_grad(const ClippedSwigluGradArgs& args) {
  gated_backward<kMayInterleave>(args, [&](int64_t, auto type) {
    using T = decltype(type);
    const float limit = args.limit, alpha = args.alpha, bias = args.bias;
    return Stages([=](VecF gate, VecF) { return sigmoid<T>(at_most(gate, limit) * alpha); },
                  [=](VecF s, VecF dy, VecF gate, VecF up) {
                    // A gate above the limit gets no gradient, but its clamped value counts for the
                    // linear half.
                    const VecF g = at_most(gate, limit), dy_s = dy * s;
                    const VecF grad_gate =
                        dy_s * (clamp(up, -limit, limit) + bias) * fma(g * alpha, 1.0f - s, 1.0f);
                    return Pair{gate <= limit ? grad_gate : VecF{},
                                abs(up) <= limit ? dy_s * g : VecF{}};
                  });
  });
}

}  // namespace cann::CANN_ISA
