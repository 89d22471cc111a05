#include "kernels/adam.h"
#include "opdev/plan.h"

aclnnStatus softNpuPrivateAdam(const softNpuPrivateAdamCall* call) {
  return cann::guarded("Adam", [&] { cann::dispatch::adam(*call); });
}
