// One step of Adam or AdamW over many parameters, which crosses memory once.
#pragma once

#include "opdev/dispatch.h"
#include "soft_npu/device_kernels.h"

namespace cann {

CANN_DECLARE_KERNEL(adam, softNpuPrivateAdamCall);

}  // namespace cann
