#include "situ_glu_grad.h"

#include "kernels/gated.h"
#include "kernels/situ.h"

namespace cann::CANN_ISA {

void situ_glu_grad(const SituGluGradArgs& args) {
  const Situ situ(args.beta, args.linear_beta);
  gated_backward(args, [&](int64_t, auto) { return situ.stages(); });
}

}  // namespace cann::CANN_ISA
