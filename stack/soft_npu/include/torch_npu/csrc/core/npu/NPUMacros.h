// What every header of torch_npu's C++ interface starts from.
#pragma once

#include <acl/acl.h>
#include <soft_npu/torch_options.h>

#define C10_NPU_API __attribute__((visibility("default")))
#define TORCH_NPU_API C10_NPU_API

namespace soft_npu {

// A linker drops a library that nothing refers to, and with this one it would drop the toolkit's.
[[gnu::used]] static const void* const keeps_libtorch_npu = &softNpuCurrentTorchOptions;

}  // namespace soft_npu
