// The machine's sizes, as CANN's opbase gives them to kernels.
#pragma once

#include "../kernel_operator.h"

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return softnpu::kBlockBytes; }
constexpr uint32_t GetVRegSize() { return softnpu::kRepeatBytes; }

}  // namespace Ops::Base
