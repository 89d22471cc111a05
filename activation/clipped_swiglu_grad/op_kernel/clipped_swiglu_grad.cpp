#include "clipped_swiglu_grad.h"

#include "kernels/clipped_swiglu_gradient.h"
#include "kernels/gated.h"

namespace cann::CANN_ISA {

void clipped_swiglu_grad(const ClippedSwigluGradArgs& args) {
  gated_backward<kMayInterleave>(args, [&](int64_t, auto type) {
    return clipped_swiglu_gradient<decltype(type)>(args.limit, args.alpha, args.bias,
                                                   [](VecF dy) { return dy; });
  });
}

}  // namespace cann::CANN_ISA
