// The bridge is the library that every wrapper links: the untyped half of ACLNN_CMD, the shared
// checks, and registration. Only dispatch.cpp includes the heavy headers of torch.
#pragma once

#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

bool deterministic_algorithms();
Tensor empty_on(c10::Device device, at::IntArrayRef shape, at::ScalarType dtype);

// Throws for a bad argument. A rehearsal (see _rehearsal.py) gets a ValueError, so that it can tell
// a refusal from a wrapper that needs data. A real call gets a RuntimeError.
[[noreturn]] void refuse(bool in_rehearsal, const std::string& message);

// The width of one value, or 0 if ACL has no such type of a fixed width.
int bits_of(aclDataType dtype);

// "weight is on cpu, but must be ...", for a tensor that is not on the device of `first`.
std::string wrong_device(const std::string& name, c10::Device device, const std::string& first,
                         c10::DeviceIndex first_device);

}  // namespace cann_ops_nn
