// What the torch operators that run on the toolkit's kernels have in common.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <soft_npu/device_kernels.h>

#include <memory>

#include "devices.h"
#include "fallback.h"
#include "streams.h"

namespace soft_npu::backend {

// Whether Cube should take a job of this type, which is `worthwhile` if it is large enough.
bool prefers_cube(at::ScalarType dtype, bool worthwhile);

// The same for attention, which in float32 wins on Intel's CPUs too.
bool prefers_own_attention(at::ScalarType dtype, bool worthwhile);

bool cpu_multiplies_bfloat16();

// Whether both are plain, non-empty tensors on one npu device.
bool are_plain_neighbours(const at::Tensor& first, const at::Tensor& second);

struct DestroyDescriptor {
  void operator()(aclTensor* tensor) const { aclDestroyTensor(tensor); }
};
using Descriptor = std::unique_ptr<aclTensor, DestroyDescriptor>;

aclDataType float_type_of(const at::Tensor& tensor);  // Of float32, float16 or bfloat16.

// Of float32, float16 or bfloat16. An undefined tensor gives null.
Descriptor describe(const at::Tensor& tensor);

// `attempt` replaces the arguments by the results, or returns false to leave the call to torch.
// That is also how a wrong call gets torch's own error.
template <bool (*attempt)(const c10::FunctionSchema&, torch::jit::Stack&)>
void run_own_or_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  if (!attempt(op.schema(), *stack)) run_on_host(op, stack);
}

}  // namespace soft_npu::backend
