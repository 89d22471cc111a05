// Runs an operator's CPU kernel on npu memory, with no copy.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include "host_views.h"

namespace soft_npu::backend {

// The kernel that every operator has unless it is given another: torch's own, for the CPU.
void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack);

// The same, with `kernel` in the place of `call_cpu_kernel`. It sees only CPU tensors.
using HostKernel = void (*)(const c10::OperatorHandle&, torch::jit::Stack*);
void run_on_host_views(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel);
void call_cpu_kernel(const c10::OperatorHandle& op, torch::jit::Stack* stack);

// The same, unseen by any stream. `views` keeps the npu arguments alive afterwards.
void run_on_host_now(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel);
void run_on_host_now(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel,
                     HostViews& views);

// Turns all of an operator's arguments into those that its CPU kernel gets.
void move_to_host(const c10::FunctionSchema& schema, torch::jit::Stack& arguments);

bool is_generator(const c10::Argument& argument);

}  // namespace soft_npu::backend
