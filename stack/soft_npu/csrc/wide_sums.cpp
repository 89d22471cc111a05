// Some CPU kernels keep a running sum in the 16 bits of their tensors, so that in bfloat16 a sum of
// ones stops at 256. A card sums in float32. These kernels get float32 copies of their arguments,
// and their results are rounded once. tests/device/test_wide_sums.py and scripts/half_sums.py look
// for such kernels. Calls that a card takes and the CPU refuses are widened in the same way.
#include <ATen/core/Reduction.h>
#include <ATen/native/ConvUtils.h>
#include <ATen/ops/_unique.h>

#include "boxed.h"
#include "own_kernels.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

bool is_16_bit_float(at::ScalarType type) { return type == at::kHalf || type == at::kBFloat16; }

// The arguments of a call that is about to run.
class Arguments {
 public:
  Arguments(const c10::OperatorHandle& op, torch::jit::Stack* stack)
      : schema_(op.schema()), values_(top(stack, schema_.arguments().size())) {}

  c10::IValue& operator[](const char* name) const {
    return values_[schema_.argumentIndexWithName(name).value()];
  }

  // Of the first argument, which is a tensor in every operator here.
  at::ScalarType type() const {
    const at::Tensor& first = values_->toTensor();
    return first.defined() ? first.scalar_type() : at::ScalarType::Undefined;
  }

  bool mixes_floats() const {
    bool mixed = false;
    for (size_t i = 0; i < schema_.arguments().size(); ++i) {
      for_each_tensor(values_[i], [&](const at::Tensor& tensor) {
        mixed |= tensor.is_floating_point() && tensor.scalar_type() != type();
      });
    }
    return mixed;
  }

 private:
  const c10::FunctionSchema& schema_;
  c10::IValue* values_;
};

// Runs the kernel with each tensor of type `narrow` copied to `wide`, and writes the copies of
// in-place and `out` arguments back. New results stay wide.
void call_widened(const c10::OperatorHandle& op, torch::jit::Stack* stack, at::ScalarType narrow,
                  at::ScalarType wide) {
  const c10::FunctionSchema& schema = op.schema();
  const size_t count = schema.arguments().size();
  std::vector<std::pair<at::Tensor, at::Tensor>> written;
  for (size_t i = 0; i < count; ++i) {
    map_tensors(top(stack, count)[i], [&](at::Tensor tensor) {
      if (tensor.scalar_type() != narrow) return tensor;
      at::Tensor copy = tensor.to(wide);
      if (is_written(schema.arguments()[i])) written.emplace_back(std::move(tensor), copy);
      return copy;
    });
  }
  call_cpu_kernel(op, stack);
  const size_t results = schema.returns().size();
  for (const auto& [original, copy] : written) {
    if (original.sizes() != copy.sizes()) original.resize_(copy.sizes());
    original.copy_(copy);
    for (c10::IValue* result = top(stack, results); result != top(stack, 0); ++result) {
      if (result->toTensor().is_same(copy)) *result = original;
    }
  }
}

void narrow_result(c10::IValue& result, at::ScalarType narrow) {
  map_tensors(result, [&](at::Tensor tensor) {
    return tensor.scalar_type() == at::kFloat ? tensor.to(narrow) : tensor;
  });
}

// `is_needed` spares the copies in a call that has no long sum in 16 bits. A call that mixes types
// is left to the kernel, which refuses it.
template <bool (*is_needed)(const Arguments&)>
void sum_in_float32(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Arguments arguments(op, stack);
  const at::ScalarType type = arguments.type();
  if (!is_16_bit_float(type) || arguments.mixes_floats() || !is_needed(arguments)) {
    return call_cpu_kernel(op, stack);
  }
  call_widened(op, stack, type, at::kFloat);
  const size_t results = op.schema().returns().size();
  for (size_t i = 0; i < results; ++i) narrow_result(top(stack, results)[i], type);
}

// The parameters may be float32 beside a 16-bit input, and then so are their gradients.
void layer_norm_backward(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Arguments arguments(op, stack);
  const at::ScalarType type = arguments.type();
  if (!is_16_bit_float(type)) return call_cpu_kernel(op, stack);
  const auto wanted = arguments["output_mask"].toBoolList();
  if (!wanted[1] && !wanted[2]) return call_cpu_kernel(op, stack);
  const size_t narrow_results = arguments.mixes_floats() ? 1 : 3;
  call_widened(op, stack, type, at::kFloat);
  for (size_t i = 0; i < narrow_results; ++i) narrow_result(top(stack, 3)[i], type);
}

bool always(const Arguments&) { return true; }

bool accumulates(const Arguments& arguments) { return arguments["accumulate"].toBool(); }

// A mixture of experts adds a few distinct rows to a large tensor, once for each expert.
bool repeats_an_index(const Arguments& arguments) {
  const at::Tensor& index = arguments["index"].toTensor();
  return std::get<0>(at::_unique(index, /*sorted=*/false)).numel() < index.numel();
}

// These sum in a tree, which does not stall. But float16 overflows before the division.
bool is_float16_mean(const Arguments& arguments) {
  return arguments.type() == at::kHalf && arguments["reduction"].toInt() == at::Reduction::Mean;
}

// oneDNN sums in float32. Which types and sizes it takes depends on the CPU.
bool is_without_onednn(const Arguments& arguments) {
  const auto sizes = [&](const char* name) { return arguments[name].toSymIntVector(); };
  using at::native::ConvBackend;
  const ConvBackend backend = at::native::select_conv_backend(
      arguments["input"].toTensor(), arguments["weight"].toTensor(), std::nullopt, sizes("stride"),
      sizes("padding"), sizes("dilation"), arguments["transposed"].toBool(),
      sizes("output_padding"), arguments["groups"].toSymInt(), std::nullopt);
  return backend != ConvBackend::Mkldnn && backend != ConvBackend::MkldnnTranspose;
}

bool is_transposed_without_onednn(const Arguments& arguments) {
  return arguments["transposed"].toBool() && is_without_onednn(arguments);
}

// A card also counts integers, and gives the counts their type.
void histc(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Arguments arguments(op, stack);
  const at::ScalarType type = arguments.type();
  if (!at::isIntegralType(type, /*includeBool=*/false)) return sum_in_float32<always>(op, stack);
  const at::Tensor counts = arguments["self"]
                                .toTensor()
                                .to(at::kDouble)
                                .histc(arguments["bins"].toInt(), arguments["min"].toScalar(),
                                       arguments["max"].toScalar());
  at::Tensor result = counts.to(at::kLong).to(type);
  TORCH_CHECK(result.to(at::kDouble).equal(counts), "histc: a bin counts ",
              counts.max().item<int64_t>(), " elements, which does not fit the input's type, ",
              type);
  if (op.schema().arguments().back().is_out()) {
    const at::Tensor& out = arguments["out"].toTensor();
    TORCH_CHECK(out.scalar_type() == type, "histc: out is ", out.scalar_type(),
                ", but must have the input's type, ", type);
    result = out.resize_(result.sizes()).copy_(result);
  }
  torch::jit::drop(*stack, op.schema().arguments().size());
  stack->emplace_back(std::move(result));
}

template <HostKernel kernel>
void with_int32_target(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  c10::IValue& target = Arguments(op, stack)["target"];
  if (target.toTensor().scalar_type() == at::kInt) target = target.toTensor().to(at::kLong);
  kernel(op, stack);
}

void softmax_to_float(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Arguments arguments(op, stack);
  if (is_16_bit_float(arguments.type()) && arguments["half_to_float"].toBool()) {
    arguments["self"] = arguments["self"].toTensor().to(at::kFloat);
    arguments["half_to_float"] = false;
  }
  call_cpu_kernel(op, stack);
}

// The gradient of the above.
void softmax_backward_to_half(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Arguments arguments(op, stack);
  if (arguments.type() != at::kFloat) return call_cpu_kernel(op, stack);
  const at::ScalarType wanted = arguments["input_dtype"].toScalarType();
  if (!is_16_bit_float(wanted)) return call_cpu_kernel(op, stack);
  arguments["input_dtype"] = at::kFloat;
  call_widened(op, stack, wanted, at::kFloat);
  narrow_result(stack->back(), wanted);
}

template <HostKernel kernel>
void on_host_views(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  run_on_host_views(op, stack, kernel);
}

// For each name, the overloads that do the work themselves. The others call one of those.
template <HostKernel kernel>
void register_overloads(torch::Library& aten, std::initializer_list<std::string_view> names) {
  for_each_operator("aten", [&](const c10::OperatorHandle& op, const std::string& overload) {
    const std::string_view name = std::string_view(overload).substr(0, overload.find('.'));
    if (std::find(names.begin(), names.end(), name) == names.end()) return;
    if (name != overload && !op.hasKernelForDispatchKey(c10::DispatchKey::CPU)) return;
    aten.impl(overload.c_str(),
              torch::CppFunction::makeFromBoxedFunction<&on_host_views<kernel>>());
  });
}

}  // namespace

void register_wide_sums() {
  torch::Library& aten = new_library("aten", c10::DispatchKey::PrivateUse1);
  // clang-format off
  register_overloads<sum_in_float32<always>>(aten, {
      // Sums by index.
      "_embedding_bag_backward", "_embedding_bag_dense_backward", "embedding_dense_backward",
      "index_reduce", "index_reduce_", "segment_reduce",
      // Sums of products.
      "_trilinear", "addbmm", "addbmm_", "conv_tbc", "linalg_matrix_exp",
      // Sums over windows.
      "_adaptive_avg_pool2d_backward", "_adaptive_avg_pool3d", "_adaptive_avg_pool3d_backward",
      "adaptive_max_pool2d_backward", "adaptive_max_pool3d_backward", "avg_pool2d_backward",
      "col2im", "grid_sampler_2d_backward", "grid_sampler_3d_backward",
      "max_pool2d_with_indices_backward", "max_pool3d_with_indices_backward",
      "replication_pad1d_backward", "replication_pad2d_backward", "replication_pad3d_backward",
      "unfold_backward",
      // These work out positions in 16 bits, and so read the wrong elements of a long row.
      "fractional_max_pool2d", "fractional_max_pool3d", "grid_sampler_2d", "grid_sampler_3d",
      // These sum over windows, and have no 16-bit kernel at all.
      "_upsample_bicubic2d_aa", "_upsample_bicubic2d_aa_backward", "_upsample_bilinear2d_aa",
      "_upsample_bilinear2d_aa_backward", "avg_pool3d", "avg_pool3d_backward",
      // Nor have these.
      "_cdist_backward", "_cdist_forward"});
  // clang-format on
  register_overloads<sum_in_float32<accumulates>>(aten, {"_index_put_impl_", "put_"});
  register_overloads<sum_in_float32<repeats_an_index>>(aten, {"index_add", "index_add_"});
  register_overloads<with_int32_target<sum_in_float32<is_float16_mean>>>(
      aten, {"nll_loss_forward", "nll_loss2d_forward"});
  register_overloads<with_int32_target<call_cpu_kernel>>(
      aten, {"nll_loss_backward", "nll_loss2d_backward"});
  register_overloads<with_int32_target<sum_in_float32<always>>>(
      aten, {"multilabel_margin_loss_forward", "multilabel_margin_loss_backward"});
  register_overloads<softmax_to_float>(aten, {"_softmax", "_log_softmax"});
  register_overloads<softmax_backward_to_half>(
      aten, {"_softmax_backward_data", "_log_softmax_backward_data"});
  // In any type these must run on the host: they choose a library by device, and know none for
  // ours.
  register_overloads<sum_in_float32<is_transposed_without_onednn>>(aten,
                                                                   {"convolution", "_convolution"});
  register_overloads<sum_in_float32<is_without_onednn>>(aten, {"convolution_backward"});
  register_overloads<layer_norm_backward>(aten, {"native_layer_norm_backward"});
  register_overloads<histc>(aten, {"histc"});
}

}  // namespace soft_npu::backend
