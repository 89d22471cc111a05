#include "situ_glu.h"

#include "kernels/gated.h"
#include "kernels/situ.h"

namespace cann::CANN_ISA {

void situ_glu(const SituGluArgs& args) {
  const Situ situ(args.beta, args.linear_beta);
  gated_forward(args, [&](int64_t, auto) { return situ.stages(); });
}

}  // namespace cann::CANN_ISA
