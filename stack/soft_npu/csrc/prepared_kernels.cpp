#include "prepared_kernels.h"

#include <ATen/TensorIterator.h>
#include <ATen/ops/add_native.h>
#include <ATen/ops/clamp_min_native.h>
#include <ATen/ops/cos_native.h>
#include <ATen/ops/div_native.h>
#include <ATen/ops/exp_native.h>
#include <ATen/ops/mul_native.h>
#include <ATen/ops/neg_native.h>
#include <ATen/ops/reciprocal_native.h>
#include <ATen/ops/rsqrt_native.h>
#include <ATen/ops/sigmoid_native.h>
#include <ATen/ops/silu_native.h>
#include <ATen/ops/sin_native.h>
#include <ATen/ops/sqrt_native.h>
#include <ATen/ops/sub_native.h>
#include <ATen/ops/tanh_native.h>

#include <map>

#include "deferral.h"

namespace soft_npu::backend {
namespace {

using Loop = std::function<void()>;

// One of torch's structured kernels. Its `meta` plans the loop, and its `impl` runs that.
template <class Kernel>
struct Planned final : Kernel {
  const at::Tensor& maybe_get_output(int64_t) override { return out; }
  at::Tensor out;
};

template <class Kernel, class... Inputs>
Loop plan(const at::Tensor& out, const Inputs&... inputs) {
  const auto kernel = std::make_shared<Planned<Kernel>>();
  kernel->out = out;
  kernel->meta(inputs...);
  // A 16-bit kernel takes a scalar operand out of its plan, which then cannot run again.
  if (out.element_size() == 2 && kernel->ntensors() > 2 && kernel->is_scalar(2)) return nullptr;
  return [kernel, inputs...] { kernel->impl(inputs..., kernel->out); };
}

// The arguments, without `out`.
using Inputs = c10::ArrayRef<c10::IValue>;

template <class Kernel>
Loop unary(const at::Tensor& out, Inputs inputs) {
  return inputs.size() == 1 ? plan<Kernel>(out, inputs[0].toTensor()) : nullptr;
}

template <class Kernel>
Loop binary(const at::Tensor& out, Inputs inputs) {
  if (inputs.size() != 2 || !inputs[1].isTensor()) return nullptr;
  return plan<Kernel>(out, inputs[0].toTensor(), inputs[1].toTensor());
}

template <class Kernel>
Loop binary_with_alpha(const at::Tensor& out, Inputs inputs) {
  if (inputs.size() != 3 || !inputs[1].isTensor()) return nullptr;
  return plan<Kernel>(out, inputs[0].toTensor(), inputs[1].toTensor(), inputs[2].toScalar());
}

Loop relu(const at::Tensor& out, Inputs inputs) {
  return plan<at::native::structured_clamp_min_out>(out, inputs[0].toTensor(), at::Scalar(0));
}

using Planner = Loop (*)(const at::Tensor& out, Inputs inputs);

Planner planner_for(std::string_view name) {
  using namespace at::native;
  static const auto& planners = *new std::map<std::string_view, Planner>{
      {"aten::add", binary_with_alpha<structured_ufunc_add_CPU>},
      {"aten::sub", binary_with_alpha<structured_sub_out>},
      {"aten::mul", binary<structured_mul_out>},
      {"aten::div", binary<structured_div_out>},
      {"aten::cos", unary<structured_cos_out>},
      {"aten::exp", unary<structured_exp_out>},
      {"aten::neg", unary<structured_neg_out>},
      {"aten::reciprocal", unary<structured_reciprocal_out>},
      {"aten::relu", relu},
      {"aten::rsqrt", unary<structured_rsqrt_out>},
      {"aten::sigmoid", unary<structured_sigmoid_out>},
      {"aten::silu", unary<structured_silu_out>},
      {"aten::sin", unary<structured_sin_out>},
      {"aten::sqrt", unary<structured_sqrt_out>},
      {"aten::tanh", unary<structured_tanh_out>},
  };
  if (name.back() == '_') name.remove_suffix(1);  // The form that works in place.
  const auto found = planners.find(name);
  return found != planners.end() ? found->second : nullptr;
}

}  // namespace

Loop prepare_kernel(const c10::FunctionSchema& schema, const torch::jit::Stack& arguments,
                    at::Tensor result) {
  const Planner planner = planner_for(schema.name());
  if (planner == nullptr || !arguments.front().isTensor()) return nullptr;
  torch::jit::Stack inputs = arguments;
  if (schema.arguments().back().is_out()) result = torch::jit::pop(inputs).toTensor();
  if (!result.defined()) result = inputs.front().toTensor();
  if (!result.is_floating_point() || result.numel() == 0) return nullptr;

  // A plan would convert an operand of another type just once. That is right only for a number,
  // and only above 16 bits: those kernels read the number as it was given.
  const PlainDispatch plain;
  for (c10::IValue& input : inputs) {
    if (!input.isTensor() || input.toTensor().dtype() == result.dtype()) continue;
    const bool is_number = input.toTensor().unsafeGetTensorImpl()->is_wrapped_number();
    if (!is_number || result.element_size() <= 2) return nullptr;
    input = input.toTensor().to(result.scalar_type());
  }
  return planner(result, inputs);
}

}  // namespace soft_npu::backend
