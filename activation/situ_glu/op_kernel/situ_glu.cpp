#include "situ_glu.h"

#include "kernels/gated.h"
#include "kernels/situ.h"

namespace cann::CANN_ISA {

void situ_glu(const SituGluArgs& args) {
  gated_forward(args, [&](int64_t, auto type) {
    return Situ<decltype(type)>(args.beta, args.linear_beta).stages();
  });
}

}  // namespace cann::CANN_ISA
