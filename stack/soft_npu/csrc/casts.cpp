// Where `.to` does less on a card than on a CPU.
#include <ATen/ops/_to_copy_native.h>
#include <ATen/ops/to_native.h>
#include <c10/util/ScopeExit.h>

#include "boxed.h"
#include "refusals.h"
#include "registration.h"

namespace torch::autograd {
TORCH_API int get_current_graph_task_id();  // Its header includes the whole autograd engine.
}

namespace soft_npu::backend {
namespace {

thread_local bool float64_is_promised = false;

at::Tensor to_copy(const at::Tensor& self, std::optional<at::ScalarType> dtype,
                   std::optional<at::Layout> layout, std::optional<at::Device> device,
                   std::optional<bool> pin_memory, bool non_blocking,
                   std::optional<at::MemoryFormat> format) {
  check_memory_format("to", format);
  const Waiver may_preserve(kChannelsLast);
  return at::native::_to_copy(self, dtype, layout, device, pin_memory, non_blocking, format);
}

// A cast that names only a dtype, such as `.double()` or `.half()`.
at::Tensor to_dtype(const at::Tensor& self, at::ScalarType dtype, bool non_blocking, bool copy,
                    std::optional<at::MemoryFormat> format) {
  // The autograd engine casts with this too, and a gradient must get its input's dtype.
  if (dtype == at::kDouble && self.scalar_type() != at::kDouble && !float64_is_promised &&
      torch::autograd::get_current_graph_task_id() == -1) {
    TORCH_WARN_ONCE("An NPU does not cast to float64 (double): the result is float32.");
    dtype = at::kFloat;
  }
  return at::native::to(self, dtype, non_blocking, copy, format);
}

// For a composite whose result is defined to be float64.
void run_with_float64(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const bool before = std::exchange(float64_is_promised, true);
  const auto restore = c10::make_scope_exit([=] { float64_is_promised = before; });
  op.callBoxedForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd, *stack);
}

}  // namespace

void register_casts() {
  using Key = c10::DispatchKey;
  new_library("aten", Key::PrivateUse1).impl("_to_copy", TORCH_FN(to_copy));
  // Composites run at the autograd key, unless that is switched off.
  for (Key key : {Key::PrivateUse1, Key::AutogradPrivateUse1}) {
    torch::Library& aten = new_library("aten", key);
    aten.impl("to.dtype", TORCH_FN(to_dtype));
    for (std::string overload : {"Tensor_Tensor", "Tensor_Scalar", "Scalar"}) {
      for (const char* suffix : {"", "_out"}) {
        aten.impl(("float_power." + overload + suffix).c_str(),
                  torch::CppFunction::makeFromBoxedFunction<&run_with_float64>());
      }
    }
  }
}

}  // namespace soft_npu::backend
