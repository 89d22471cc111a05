#include "fallback.h"

#include "allocators.h"
#include "boxed.h"
#include "devices.h"
#include "generator.h"
#include "host_views.h"
#include "refusals.h"
#include "registration.h"
#include "submission.h"

namespace soft_npu::backend {
namespace {

// As on a card, an operator may read a CPU scalar, and index with CPU tensors.
bool may_stay_on_cpu(const at::Tensor& tensor, const c10::Argument& argument) {
  if (!tensor.is_cpu() || is_written(argument)) return false;
  return tensor.dim() == 0 || *argument.type() == *c10::ListType::ofOptionalTensors();
}

class Call {
 public:
  Call(const c10::FunctionSchema& schema, HostViews& views) : schema_(schema), views_(views) {}

  // Turns the arguments into the CPU kernel's, and returns the device that they were on.
  c10::Device move_to_host(c10::IValue* values) {
    const auto& arguments = schema_.arguments();
    c10::IValue* generator = nullptr;
    for (size_t i = 0; i < arguments.size(); ++i) {
      c10::IValue& value = values[i];
      if (value.isGenerator() || (value.isNone() && is_generator(arguments[i]))) {
        generator = &value;
      } else if (value.isDevice() && value.toDevice().is_privateuseone()) {
        expect({kNpu, resolve_index(value.toDevice().index())}, arguments[i]);
        value = c10::Device(c10::kCPU);
      } else {
        map_tensors(value, [&](at::Tensor tensor) {
          if (may_stay_on_cpu(tensor, arguments[i])) return tensor;
          expect(tensor.device(), arguments[i]);
          return tensor.is_privateuseone() ? views_.to_host(std::move(tensor)) : tensor;
        });
      }
    }
    if (generator && generator->isGenerator()) {
      const at::Generator given = generator->toGenerator();
      TORCH_CHECK(!device_ || device_->is_privateuseone(), "Expected a '", device_->type(),
                  "' device type for generator but found 'npu'");
      *generator = host_generator(given);
    }
    TORCH_CHECK(!device_ || device_->is_privateuseone(), schema_.name(), ": ", first_->name(),
                " is on ", *device_, ", so it cannot be used with tensors on npu");
    const c10::DeviceIndex index = resolve_index(device_ ? device_->index() : -1);
    if (generator && generator->isNone()) *generator = host_generator(default_generator(index));
    return {kNpu, index};
  }

 private:
  void expect(c10::Device device, const c10::Argument& argument) {
    if (!device_) device_ = device, first_ = &argument;
    TORCH_CHECK(device == *device_, "Expected all tensors to be on the same device, but ",
                schema_.name(), " got ", first_->name(), " on ", *device_, " and ", argument.name(),
                " on ", device);
  }

  const c10::FunctionSchema& schema_;
  HostViews& views_;
  std::optional<c10::Device> device_;
  const c10::Argument* first_ = nullptr;
};

}  // namespace

bool is_generator(const c10::Argument& argument) {
  const auto* optional = argument.type()->castRaw<c10::OptionalType>();
  const c10::Type& type = optional ? *optional->getElementType() : *argument.type();
  return type.kind() == c10::TypeKind::GeneratorType;
}

void move_to_host(const c10::FunctionSchema& schema, torch::jit::Stack& arguments) {
  HostViews views;
  Call(schema, views).move_to_host(arguments.data());
}

void run_on_host_now(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel) {
  HostViews views;
  run_on_host_now(op, stack, kernel, views);
}

void run_on_host_now(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel,
                     HostViews& views) {
  const c10::FunctionSchema& schema = op.schema();
  TORCH_CHECK_NOT_IMPLEMENTED(op.hasComputedKernelForDispatchKey(c10::DispatchKey::CPU),
                              op.operator_name(), " is not implemented by the software NPU: ",
                              "it has no kernel for npu, and none for the CPU");
  const c10::Device device =
      Call(schema, views).move_to_host(top(stack, schema.arguments().size()));
  {
    const HostAllocatesOnDevice pooled(device.index());
    const c10::impl::ExcludeDispatchKeyGuard not_the_cpus_autocast(c10::DispatchKey::AutocastCPU);
    kernel(op, stack);
  }
  views.write_back(device);
  c10::IValue* results = top(stack, schema.returns().size());
  for (size_t i = 0; i < schema.returns().size(); ++i) {
    map_tensors(results[i], [&](at::Tensor result) { return views.to_device(result, device); });
  }
}

void call_cpu_kernel(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  run_on_host_views(op, stack, call_cpu_kernel);
}

void run_on_host_views(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel) {
  check_operator(op, *stack);
  if (!runtime_needs_work()) return run_on_host_now(op, stack, kernel);
  submit_operator(op, stack, kernel);
}

namespace {

torch::CppFunction fallback() { return torch::CppFunction::makeFromBoxedFunction<&run_on_host>(); }

// A composite kernel outranks a backend's fallback, and is often many times slower than the CPU's.
bool composite_hides_cpu_kernel(const c10::OperatorHandle& op) {
  using Key = c10::DispatchKey;
  return op.hasKernelForDispatchKey(Key::CPU) && !op.hasKernelForDispatchKey(Key::PrivateUse1) &&
         (op.hasKernelForDispatchKey(Key::CompositeExplicitAutograd) ||
          op.hasKernelForDispatchKey(Key::CompositeExplicitAutogradNonFunctional) ||
          op.hasKernelForDispatchKey(Key::CompositeImplicitAutograd));
}

}  // namespace

void register_fallback() {
  new_library("_", c10::DispatchKey::PrivateUse1).fallback(fallback());
  torch::Library& aten = new_library("aten", c10::DispatchKey::PrivateUse1);
  for_each_operator("aten", [&](const c10::OperatorHandle& op, const std::string& name) {
    if (composite_hides_cpu_kernel(op)) aten.impl(name.c_str(), fallback());
  });
  // These composites look for a kernel by device, and know none for ours.
  for (const char* name : {"kaiser_window", "kaiser_window.periodic", "kaiser_window.beta"}) {
    aten.impl(name, fallback());
  }
  // The collectives' npu kernels are in Python, and reach the fallback by this spare key of ours.
  torch::Library& c10d = new_library("c10d", c10::DispatchKey::QuantizedPrivateUse1);
  for_each_operator("c10d", [&](const c10::OperatorHandle&, const std::string& name) {
    c10d.impl(name.c_str(), fallback());
  });
}

}  // namespace soft_npu::backend
