#include "situ_glu_grad.h"

#include "kernels/gated.h"
#include "kernels/situ.h"

namespace cann::CANN_ISA {

void situ_glu_grad(const SituGluGradArgs& args) {
  gated_backward(args, [&](int64_t, auto type) {
    return Situ<decltype(type)>(args.beta, args.linear_beta).stages();
  });
}

}  // namespace cann::CANN_ISA
