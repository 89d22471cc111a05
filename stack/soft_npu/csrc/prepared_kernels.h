// Most of a small element-wise operator's time goes on the dispatcher, and on working out its loop.
// A graph's addresses and shapes never change, so it does both once and keeps only the loop.
#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include <functional>

namespace soft_npu::backend {

// Empty unless the call is one that can be prepared. The tensors are on the CPU, and `result` is
// undefined if the operator writes to an argument.
std::function<void()> prepare_kernel(const c10::FunctionSchema& schema,
                                     const torch::jit::Stack& arguments, at::Tensor result);

}  // namespace soft_npu::backend
