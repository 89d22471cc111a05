#include "kernels/clipped_swiglu.h"

#include "kernels/gated.h"

namespace cann::CANN_ISA {

void clipped_swiglu(const ClippedSwigluArgs& args) {
  gated_forward<kMayInterleave>(args, [&](int64_t, auto type) {
    using T = decltype(type);
    return [after = args.clamp_after_activation, limit = args.limit, alpha = args.alpha,
            bias = args.bias](VecF gate, VecF up) {
      up = clamp(up, -limit, limit);
      if (after) return at_most(silu<T>(gate), limit) * up;
      gate = at_most(gate, limit);
      return times_sigmoid<T>(gate, gate * alpha) * (up + bias);
    };
  });
}

}  // namespace cann::CANN_ISA
