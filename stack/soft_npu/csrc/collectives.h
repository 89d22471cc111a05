// The order of hccl's calls. Each runs on its group's own stream, after what the current stream
// holds, and its work makes the stream that is current at `wait()` come after it.
#pragma once

#include <c10/core/Device.h>

namespace soft_npu::backend {

// gloo carries a collective out on threads of its own. This blocks until it has finished each one
// of the device, as a host wait for all its streams promises.
void finish_collectives(c10::DeviceIndex device);

}  // namespace soft_npu::backend
