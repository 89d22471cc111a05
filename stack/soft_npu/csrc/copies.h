// Copies to, from and between devices, with the order that each has on a card.
#pragma once

#include <ATen/core/Tensor.h>

namespace soft_npu::backend {

at::Tensor& copy(at::Tensor& self, const at::Tensor& source, bool non_blocking);

// Whether copying one to the other, of the same shape, is a plain copy of some bytes.
bool are_dense_alike(const at::Tensor& a, const at::Tensor& b);

// Gives an npu storage new memory, and copies to it as much of its data as fits.
void resize_storage(const c10::Storage& storage, size_t bytes);

}  // namespace soft_npu::backend
