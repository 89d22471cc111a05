#include "kernels/adam.h"
#include "kernels/bernoulli.h"
#include "opdev/plan.h"

aclnnStatus softNpuPrivateAdam(const softNpuPrivateAdamCall* call) {
  return cann::guarded("Adam", [&] { cann::dispatch::adam(*call); });
}

aclnnStatus softNpuPrivateBernoulli(const softNpuPrivateBernoulliCall* call) {
  return cann::guarded("bernoulli_", [&] { cann::dispatch::bernoulli(*call); });
}
