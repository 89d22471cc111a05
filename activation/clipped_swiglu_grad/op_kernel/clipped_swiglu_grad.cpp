#include "clipped_swiglu_grad.h"

#include "kernels/gated.h"

namespace cann::CANN_ISA {

void clipped_swiglu_grad(const ClippedSwigluGradArgs& args) {
  gated_backward<kMayInterleave>(args, [&](int64_t, auto type) {
    using T = decltype(type);
    return [limit = args.limit, alpha = args.alpha, bias = args.bias](VecF dy, VecF gate, VecF up) {
      // A gate above the limit gets no gradient, but its clamped value counts for the linear half.
      const VecF g = at_most(gate, limit), scaled = g * alpha;
      const VecF s = sigmoid<T>(scaled), dy_s = dy * s;
      const VecF grad_gate = dy_s * (clamp(up, -limit, limit) + bias) * fma(scaled, 1.0f - s, 1.0f);
      return Pair{gate <= limit ? grad_gate : VecF{}, abs(up) <= limit ? dy_s * g : VecF{}};
    };
  });
}

}  // namespace cann::CANN_ISA
