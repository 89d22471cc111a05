// A torch operator on a stream that defers its work, as in a graph's capture. The call must give
// results of the right shapes and leave all data alone. What it keeps must then fill those results.
#pragma once

#include "submission.h"

namespace soft_npu::backend {

// Replaces the arguments on the stack by the results, which it adds to the operands.
void defer_operator(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel,
                    aclrtStream stream, Operands& operands);

// For kept work, which may run under any thread's autograd, autocast and Python modes.
class PlainDispatch {
  c10::impl::ForceDispatchKeyGuard keys_{
      c10::DispatchKeySet(c10::DispatchKey::BackendSelect),
      c10::default_excluded_set | c10::autograd_dispatch_keyset_with_ADInplaceOrView};
};

}  // namespace soft_npu::backend
