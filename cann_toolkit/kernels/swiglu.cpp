#include "kernels/swiglu.h"

#include "kernels/gated.h"

namespace cann::CANN_ISA {

void swiglu(const SwigluArgs& args) {
  gated_forward(args, [&](int64_t row, auto type) {
    using T = decltype(type);
    const float weight = args.weight ? args.weight.at<float>(row) : 1.0f;
    return [weight, limit = args.limit, clamps = args.limit > 0](VecF gate, VecF up) {
      if (clamps) gate = at_most(gate, limit), up = clamp(up, -limit, limit);
      return silu<T>(gate) * up * weight;
    };
  });
}

void swiglu_grad(const SwigluGradArgs& args) {
  gated_backward(args, [&](int64_t row, auto type) {
    using T = decltype(type);
    const float weight = args.weight ? args.weight.at<float>(row) : 1.0f;
    return [weight, limit = args.limit, clamps = args.limit > 0](VecF dy, VecF gate, VecF up) {
      // The weight, or 0 where the clamp stops the gradient.
      VecF gate_factor = splat(weight), up_factor = splat(weight);
      if (clamps) {
        gate_factor = gate < limit ? gate_factor : splat(weight * 0.0f);
        up_factor = abs(up) < limit ? up_factor : splat(weight * 0.0f);
        gate = at_most(gate, limit), up = clamp(up, -limit, limit);
      }
      // A finite stand-in for an infinite gate makes its product with 0 vanish.
      const VecF s = sigmoid<T>(gate), finite = at_least(gate, -kMaxFloat);
      const VecF slope = fma(at_most(finite, kMaxFloat) * s, 1.0f - s, s);
      return Pair{dy * slope * up * gate_factor, dy * (finite * s) * up_factor};
    };
  });
}

}  // namespace cann::CANN_ISA
