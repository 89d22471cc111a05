// Each part of the backend hands itself to torch. What is registered is never destroyed, since
// tensors may outlive static destructors.
#pragma once

#include <torch/library.h>
#include <torch/version.h>

#define SOFT_NPU_TORCH_FROM(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major) * 100 + (minor))

namespace soft_npu::backend {

void choose_products();  // First, since it refuses a malformed setting.
void register_devices();
void register_allocators();
void register_pinned_allocator();
void register_hooks();
void register_thread_pool();
void register_kernels();
void register_casts();
void register_memory_formats();
void register_matmul();
void register_attention();
void register_bernoulli();
void register_wide_sums();
void register_fallback();         // After the kernels: it takes the operators that they left.
void register_whole_operators();  // After the fallback: it takes the composites that are left.
void register_autograd_fallback();
void register_autocast();
void define_adam(torch::Library& operators);
void define_collectives(torch::Library& operators);
void define_sharing(torch::Library& operators);

// For kernels of namespace `name`, or with "_" for a fallback.
inline torch::Library& new_library(const char* name, c10::DispatchKey key) {
  return *new torch::Library(torch::Library::IMPL, name, key, __FILE__, __LINE__);
}

}  // namespace soft_npu::backend
