// torch.autocast("npu") casts the operators that CUDA's does, to the same types.
#include <set>

#include "boxed.h"
#include "devices.h"
#include "registration.h"

// From ATen/autocast_mode.h, which includes all of ATen and would double the build time.
namespace at::autocast {
TORCH_API ScalarType get_autocast_dtype(DeviceType device_type);
TORCH_API Tensor cached_cast(ScalarType to_type, const Tensor& arg, DeviceType device_type);
}  // namespace at::autocast

namespace soft_npu::backend {
namespace {

void call_as(at::ScalarType type, const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard cast_once(c10::DispatchKey::AutocastPrivateUse1);
  const size_t count = op.schema().arguments().size();
  for (size_t i = 0; i < count; ++i) {
    map_tensors(top(stack, count)[i],
                [&](at::Tensor tensor) { return at::autocast::cached_cast(type, tensor, kNpu); });
  }
  op.callBoxed(stack);
}

void in_low_precision(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  call_as(at::autocast::get_autocast_dtype(kNpu), op, stack);
}

void in_float32(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  call_as(at::kFloat, op, stack);
}

void in_widest_type(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  at::ScalarType widest = at::autocast::get_autocast_dtype(kNpu);
  for (const c10::IValue& value : torch::jit::last(*stack, op.schema().arguments().size())) {
    if (!value.isTensor()) continue;
    const at::Tensor& tensor = value.toTensor();
    if (tensor.defined() && tensor.is_privateuseone() && tensor.is_floating_point() &&
        tensor.scalar_type() != at::kDouble && tensor.scalar_type() != widest) {
      widest = at::kFloat;
    }
  }
  call_as(widest, op, stack);
}

void refuse(const c10::OperatorHandle&, torch::jit::Stack*) {
  TORCH_CHECK(false, "binary_cross_entropy and BCELoss are unsafe to autocast: ",
              "use binary_cross_entropy_with_logits or BCEWithLogitsLoss");
}

torch::CppFunction policy(const std::string& name) {
  // clang-format off
  static const std::set<std::string> low_precision = {
      "_convolution", "_scaled_dot_product_flash_attention", "_thnn_fused_gru_cell",
      "_thnn_fused_lstm_cell", "addbmm", "addmm", "addmv", "addr", "baddbmm", "bmm", "chain_matmul",
      "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d", "conv_transpose2d",
      "conv_transpose3d", "convolution", "einsum", "gru_cell", "linalg_multi_dot", "linalg_vecdot",
      "linear", "lstm_cell", "matmul", "mm", "mv", "prelu", "rnn_relu_cell", "rnn_tanh_cell",
      "scaled_dot_product_attention"};
  static const std::set<std::string> widest = {
      "addcdiv", "addcmul", "atan2", "bilinear", "cross", "dot", "grid_sampler", "index_put",
      "scatter_add", "tensordot", "vdot"};
  // clang-format on
  using torch::CppFunction;
  if (low_precision.count(name)) return CppFunction::makeFromBoxedFunction<&in_low_precision>();
  if (widest.count(name)) return CppFunction::makeFromBoxedFunction<&in_widest_type>();
  if (name == "binary_cross_entropy") return CppFunction::makeFromBoxedFunction<&refuse>();
  return CppFunction::makeFromBoxedFunction<&in_float32>();
}

}  // namespace

void register_autocast() {
  constexpr auto key = c10::DispatchKey::AutocastPrivateUse1;
  new_library("_", key).fallback(torch::CppFunction::makeFallthrough());
  torch::Library& aten = new_library("aten", key);
  for_each_operator("aten", [&](const c10::OperatorHandle& op, const std::string& name) {
    if (op.hasKernelForDispatchKey(c10::DispatchKey::AutocastCUDA)) {
      aten.impl(name.c_str(), policy(name.substr(0, name.find('.'))));
    }
  });
}

}  // namespace soft_npu::backend
