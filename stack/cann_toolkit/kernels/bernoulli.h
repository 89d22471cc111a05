// The draws of torch's CPU generator, a vector at a time.
#pragma once

#include "opdev/dispatch.h"
#include "soft_npu/device_kernels.h"

namespace cann {

CANN_DECLARE_KERNEL(bernoulli, softNpuPrivateBernoulliCall);

}  // namespace cann
