// Registers wrappers' kernels with torch's dispatcher, and keeps Python off the no-grad path.
#include <ATen/Context.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty_ops.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>

#include "bridge.h"

namespace cann_ops_nn {
namespace {

using c10::DispatchKey;
using c10::OperatorHandle;
using torch::jit::Stack;

// Calls visit(tensor, index) for each tensor among the last `count` values, in lists too.
template <class Visit>
void for_each_tensor(const Stack& stack, size_t count, Visit visit) {
  const c10::IValue* values = stack.data() + stack.size() - count;
  for (size_t index = 0; index < count; ++index) {
    const auto visit_value = [&](const c10::IValue& value) {
      if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor(), index);
    };
    visit_value(values[index]);
    if (!values[index].isList()) continue;
    for (const c10::IValue& item : values[index].toListRef()) visit_value(item);
  }
}

std::string short_name(const OperatorHandle& op) {
  const std::string& name = op.schema().name();
  return name.substr(name.rfind(':') + 1);
}

// The one NPU that the tensors are on. In a rehearsal, that is the meta device.
std::optional<c10::Device> common_device(const OperatorHandle& op, const Stack& stack,
                                         uint64_t anywhere) {
  const auto& arguments = op.schema().arguments();
  std::optional<c10::Device> device;
  size_t first = 0;
  for_each_tensor(stack, arguments.size(), [&](const Tensor& tensor, size_t index) {
    if (tensor.is_cpu() && index < 64 && (anywhere >> index & 1)) return;
    if (!device) {
      device = tensor.device();
      first = index;
    }
    CANN_CHECK((device->is_privateuseone() || device->is_meta()) && tensor.device() == *device,
               wrong_device(arguments[index].name(), tensor.device(), arguments[first].name(),
                            device->index()));
  });
  return device;
}

// So that autograd notices when a tensor that it has saved is overwritten.
void count_writes(const OperatorHandle& op, const Stack& stack) {
  const auto& arguments = op.schema().arguments();
  for_each_tensor(stack, arguments.size(), [&](const Tensor& tensor, size_t index) {
    const c10::AliasInfo* alias = arguments[index].alias_info();
    if (alias && alias->isWrite()) tensor.unsafeGetTensorImpl()->bump_version();
  });
}

struct DeviceKernel final : c10::OperatorKernel {
  DeviceKernel(const Kernel& kernel, bool writes) : kernel(kernel), writes(writes) {}

  void operator()(const OperatorHandle& op, c10::DispatchKeySet, Stack* stack) {
    std::optional<c10::Device> device;
    try {
      device = common_device(op, *stack, kernel.anywhere);
      const c10::OptionalDeviceGuard guard(device);
      if (writes) count_writes(op, *stack);
      Frame frame(stack, kernel.argument_count);
      kernel.run(frame);
    } catch (const BadArgument& error) {
      refuse(device && device->is_meta(), c10::str(short_name(op), ": ", error.what()));
    }
  }

  const Kernel& kernel;
  const bool writes;
};

bool needs_autograd(const OperatorHandle& op, const Stack& stack) {
  const bool grad_mode = c10::GradMode::is_enabled();
  bool needed = false;
  for_each_tensor(stack, op.schema().arguments().size(), [&](const Tensor& tensor, size_t) {
    needed |= (grad_mode && tensor.requires_grad()) || tensor._fw_grad(0).defined();
  });
  return needed;
}

// Stands before an operator's Autograd kernel, which is in Python.
void autograd_gate(const OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) {
  if (needs_autograd(op, *stack)) return op.callBoxedForDispatchKey(DispatchKey::Autograd, *stack);
  const at::AutoDispatchBelowAutograd guard;
  op.redispatchBoxed(keys & c10::after_autograd_keyset, stack);
}

c10::OperatorName operator_name(const std::string& name) {
  const size_t dot = name.find('.');
  return {name.substr(0, dot), dot == std::string::npos ? "" : name.substr(dot + 1)};
}

void* register_kernel(const char* name, DispatchKey key, c10::KernelFunction kernel) {
  return new c10::RegistrationHandleRAII(c10::Dispatcher::singleton().registerImpl(
      operator_name(name), key, std::move(kernel), std::nullopt, nullptr, "cann_ops_nn"));
}

c10::IValue& argument(void* stack, size_t count, size_t index) {
  return torch::jit::peek(*static_cast<Stack*>(stack), index, count);
}

}  // namespace

// For _bridge/__init__.py. `name` is such as "npu::npu_grouped_matmul.List".
extern "C" {

CANN_OPS_NN_API void* cann_ops_nn_register_kernel(const char* name, const Kernel* kernel) {
  const auto op = c10::Dispatcher::singleton().findSchema(operator_name(name));
  auto functor = std::make_unique<DeviceKernel>(*kernel, op && op->schema().is_mutable());
  return register_kernel(name, DispatchKey::PrivateUse1,
                         c10::KernelFunction::makeFromBoxedFunctor(std::move(functor)));
}

CANN_OPS_NN_API void* cann_ops_nn_register_gate(const char* name) {
  return register_kernel(name, DispatchKey::AutogradPrivateUse1,
                         c10::KernelFunction::makeFromBoxedFunction<&autograd_gate>());
}

CANN_OPS_NN_API void cann_ops_nn_unregister(void* registration) {
  delete static_cast<c10::RegistrationHandleRAII*>(registration);
}
}

bool deterministic_algorithms() { return at::globalContext().deterministicAlgorithms(); }

Tensor empty_on(c10::Device device, at::IntArrayRef shape, at::ScalarType dtype) {
  const DispatchKey key = device.is_meta() ? DispatchKey::Meta : DispatchKey::PrivateUse1;
  return at::_ops::empty_memory_format::redispatch(
      c10::DispatchKeySet(key), c10::fromIntArrayRefSlow(shape), dtype, at::kStrided, device,
      std::nullopt, std::nullopt);
}

bool Frame::is_none(size_t index) const {
  const c10::IValue& value = argument(stack_, count_, index);
  return value.isNone() || (value.isTensor() && !value.toTensor().defined());
}

#define CANN_READ(Type, getter)                                  \
  void Frame::read(size_t index, Type& value) const {            \
    value = std::move(argument(stack_, count_, index)).getter(); \
  }
CANN_READ(Tensor, toTensor)
CANN_READ(Tensors, toTensorVector)
CANN_READ(int64_t, toInt)
CANN_READ(double, toDouble)
CANN_READ(std::vector<double>, toDoubleVector)
CANN_READ(bool, toBool)
CANN_READ(std::string, toStringRef)
CANN_READ(at::Scalar, toScalar)
CANN_READ(at::ScalarType, toScalarType)

// A tensor that is passed for a SymInt[] arrives as a list of SymInts, although they are numbers.
void Frame::read(size_t index, Ints& value) const {
  value.clear();
  for (const c10::IValue& item : argument(stack_, count_, index).toListRef())
    value.push_back(item.isInt() ? item.toInt() : item.toSymInt().expect_int());
}

void Frame::drop_arguments() { torch::jit::drop(*static_cast<Stack*>(stack_), count_); }

void Frame::push(Tensor value) {
  static_cast<Stack*>(stack_)->push_back(value.defined() ? std::move(value) : c10::IValue());
}

void Frame::push(Tensors values) { static_cast<Stack*>(stack_)->emplace_back(std::move(values)); }

void Frame::push(int64_t value) { static_cast<Stack*>(stack_)->emplace_back(value); }

}  // namespace cann_ops_nn
