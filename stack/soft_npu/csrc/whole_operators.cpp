// PyTorch builds some operators from others, where a card has one kernel for the whole. Such a call
// is checked as itself, and the calls inside it are not. Otherwise `stack` would get the limits of
// `cat`, and a `repeat` of 5 dimensions would be refused for copying 10.
#include <c10/core/impl/PythonDispatcherTLS.h>

#include "boxed.h"
#include "card_operators.h"
#include "refusals.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

template <c10::DispatchKey kComposite>
void run_whole(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  check_operator(op, *stack);
  const Waiver parts(kAllRefusals);
  op.callBoxedForDispatchKey(kComposite, *stack);
}

// An implicit composite must get no kernel for the device, or torch's tracers would stop taking it
// apart. So it is met at the autograd key, or where that is skipped, at BackendSelect. Tracers have
// Python versions of some, and these two functions hand such calls on as if they were not there.

void run_whole_for_autograd(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  if (const auto* python = c10::impl::PythonDispatcherTLS::get_state()) {
    const c10::DispatchKeySet with_no_kernel(c10::DispatchKey::AutogradPrivateUse3);
    return (*python)->python_dispatcher(op, with_no_kernel, stack);
  }
  run_whole<c10::DispatchKey::CompositeImplicitAutograd>(op, stack);
}

void run_whole_for_inference(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                             torch::jit::Stack* stack) {
  using Keys = c10::DispatchKeySet;
  const Keys below = keys & Keys(Keys::FULL_AFTER, c10::DispatchKey::BackendSelect);
  if (const auto* python = c10::impl::PythonDispatcherTLS::get_state()) {
    return (*python)->python_dispatcher(op, below, stack);
  }
  if (below.highestPriorityTypeId() != c10::DispatchKey::PrivateUse1) {
    return op.redispatchBoxed(below, stack);
  }
  run_whole<c10::DispatchKey::CompositeImplicitAutograd>(op, stack);
}

}  // namespace

void register_whole_operators() {
  using Key = c10::DispatchKey;
  using torch::CppFunction;
  torch::Library& device = new_library("aten", Key::PrivateUse1);
  torch::Library& autograd = new_library("aten", Key::AutogradPrivateUse1);
  torch::Library& inference = new_library("aten", Key::BackendSelect);
  for_each_operator("aten", [&](const c10::OperatorHandle& op, const std::string& name) {
    const CardOperator* facts = find_card_operator(op);
    // A card has kernels for most of _foreach_, and nothing is known of their limits.
    const bool is_whole =
        facts ? facts->is_whole || facts->runs_on_cpu : name.rfind("_foreach_", 0) == 0;
    if (!is_whole || op.hasKernelForDispatchKey(Key::PrivateUse1)) return;
    constexpr Key kExplicit = Key::CompositeExplicitAutograd;
    constexpr Key kNonFunctional = Key::CompositeExplicitAutogradNonFunctional;
    if (op.hasKernelForDispatchKey(kNonFunctional)) {
      device.impl(name.c_str(), CppFunction::makeFromBoxedFunction<&run_whole<kNonFunctional>>());
    } else if (op.hasKernelForDispatchKey(kExplicit)) {
      device.impl(name.c_str(), CppFunction::makeFromBoxedFunction<&run_whole<kExplicit>>());
    } else if (op.hasKernelForDispatchKey(Key::CompositeImplicitAutograd) &&
               !op.hasKernelForDispatchKey(Key::BackendSelect)) {
      autograd.impl(name.c_str(), CppFunction::makeFromBoxedFunction<&run_whole_for_autograd>());
      inference.impl(name.c_str(), CppFunction::makeFromBoxedFunction<&run_whole_for_inference>());
    }
  });
}

}  // namespace soft_npu::backend
