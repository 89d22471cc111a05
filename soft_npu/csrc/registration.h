// Each part of the backend hands itself to torch. What is registered is never destroyed, since
// tensors may outlive static destructors.
#pragma once

#include <torch/library.h>

namespace soft_npu::backend {

void register_devices();
void register_allocators();
void register_hooks();
void register_thread_pool();
void register_kernels();
void register_casts();
void register_fallback();  // After the kernels: it takes the operators that they left.
void register_autocast();
void define_adam(torch::Library& operators);

// For kernels of namespace `name`, or with "_" for a fallback.
inline torch::Library& new_library(const char* name, c10::DispatchKey key) {
  return *new torch::Library(torch::Library::IMPL, name, key, __FILE__, __LINE__);
}

}  // namespace soft_npu::backend
