// On a card this declares the device's own kernels, and wrappers include it for what it brings in.
// Here, call torch's operators through at::, and the dispatcher finds the device's kernel.
#pragma once

#include <ATen/ATen.h>

#include "torch_npu/csrc/core/npu/DeviceUtils.h"
#include "torch_npu/csrc/core/npu/NPUException.h"
