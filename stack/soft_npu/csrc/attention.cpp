// scaled_dot_product_attention on the toolkit's kernel, where that is faster than torch's.
#include <ATen/ExpandUtils.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include "boxed.h"
#include "own_kernels.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

struct Attention {
  // `tensors` are the query, key and value; `options` are dropout_p, is_causal, attn_mask, scale.
  Attention(const c10::IValue* tensors, const c10::IValue* options)
      : query(tensors[0].toTensor()),
        key(tensors[1].toTensor()),
        value(tensors[2].toTensor()),
        mask(options[2].isTensor() ? options[2].toTensor() : at::Tensor()),
        dropout(options[0].toDouble()),
        causal(options[1].toBool()),
        scale(options[3].toOptional<double>()) {}

  bool is_like_query(const at::Tensor& tensor) const {
    return are_plain_neighbours(query, tensor) && tensor.dim() == 4 &&
           tensor.dtype() == query.dtype() && tensor.size(0) == query.size(0) &&
           tensor.size(3) == query.size(3);
  }

  bool suits_cube() const {
    if (query.dim() != 4 || !is_like_query(key) || !is_like_query(value) || dropout != 0 ||
        key.sizes() != value.sizes() || query.size(1) % key.size(1) != 0) {
      return false;
    }
    const int64_t scores[] = {query.size(0), query.size(1), query.size(2), key.size(2)};
    if (mask.defined() &&
        !(are_plain_neighbours(query, mask) && (mask.dim() == 2 || mask.dim() == 4) &&
          (mask.dtype() == query.dtype() || mask.scalar_type() == at::kFloat) &&
          at::is_expandable_to(mask.sizes(), scores))) {
      return false;
    }
    // Each query is a lane of a vector, so a few of them, as in decoding, leave most lanes idle.
    const double products = static_cast<double>(query.numel()) * key.size(2);
    return prefers_own_attention(query.scalar_type(), products >= 1 << 22 && query.size(2) >= 16);
  }

  template <class Run>
  void call(const at::Tensor& out, const at::Tensor& log_sum_exp, Run run) const {
    const Descriptor held[] = {describe(query), describe(key), describe(value),
                               describe(mask),  describe(out), describe(log_sum_exp)};
    const float factor = scale.value_or(1 / std::sqrt(static_cast<double>(query.size(3))));
    const softNpuPrivateAttentionCall call{held[0].get(), held[1].get(), held[2].get(),
                                           held[3].get(), causal,        factor,
                                           held[4].get(), held[5].get()};
    const AclDevice in_its_context(query.device().index());
    raise_if_failed(run(&call, current_acl_stream(query.device().index())));
  }

  const at::Tensor query, key, value, mask;
  const double dropout;
  const bool causal;
  const std::optional<double> scale;
};

// torch stores these with the tokens before the heads, and compiled code relies on that.
at::Tensor empty_by_token(at::IntArrayRef shape, at::TensorOptions options) {
  std::vector<int64_t> stored = shape.vec();
  std::swap(stored[1], stored[2]);
  return at::empty(stored, options).transpose(1, 2);
}

bool attend_on_cube(const c10::FunctionSchema& schema, torch::jit::Stack& stack) {
  constexpr size_t kArguments = 7;
  if (schema.arguments().size() != kArguments) return false;
  const Attention attention(top(&stack, kArguments), top(&stack, 4));
  if (!attention.suits_cube()) return false;
  const at::Tensor& query = attention.query;
  at::Tensor out = at::empty_like(query);
  at::Tensor log_sum_exp =
      empty_by_token(query.sizes().slice(0, 3), query.options().dtype(at::kFloat));
  attention.call(out, log_sum_exp, softNpuPrivateAttention);
  torch::jit::drop(stack, kArguments);
  torch::jit::push(stack, std::move(out), std::move(log_sum_exp));
  return true;
}

bool differentiate_on_cube(const c10::FunctionSchema& schema, torch::jit::Stack& stack) {
  constexpr size_t kArguments = 10;
  if (schema.arguments().size() != kArguments) return false;
  const c10::IValue* const arguments = top(&stack, kArguments);
  const Attention attention(arguments + 1, top(&stack, 4));
  const at::Tensor &query = attention.query, &grad_out = arguments[0].toTensor();
  const at::Tensor &out = arguments[4].toTensor(), &log_sum_exp = arguments[5].toTensor();
  if (!attention.suits_cube() || !attention.is_like_query(out) || out.sizes() != query.sizes() ||
      !attention.is_like_query(grad_out) || grad_out.sizes() != query.sizes() ||
      !are_plain_neighbours(query, log_sum_exp) || log_sum_exp.scalar_type() != at::kFloat ||
      log_sum_exp.sizes() != query.sizes().slice(0, 3)) {
    return false;
  }
  const at::Tensor grads[] = {empty_by_token(query.sizes(), query.options()),
                              empty_by_token(attention.key.sizes(), query.options()),
                              empty_by_token(attention.value.sizes(), query.options())};
  attention.call(
      out, log_sum_exp, [&](const softNpuPrivateAttentionCall* call, aclrtStream stream) {
        return softNpuPrivateAttentionGrad(call, describe(grad_out).get(), describe(grads[0]).get(),
                                           describe(grads[1]).get(), describe(grads[2]).get(),
                                           stream);
      });
  torch::jit::drop(stack, kArguments);
  torch::jit::push(stack, grads[0], grads[1], grads[2]);
  return true;
}

}  // namespace

void register_attention() {
  using torch::CppFunction;
  torch::Library& aten = new_library("aten", c10::DispatchKey::PrivateUse1);
  aten.impl("_scaled_dot_product_flash_attention_for_cpu",
            CppFunction::makeFromBoxedFunction<&run_own_or_on_host<attend_on_cube>>());
  aten.impl("_scaled_dot_product_flash_attention_for_cpu_backward",
            CppFunction::makeFromBoxedFunction<&run_own_or_on_host<differentiate_on_cube>>());
}

}  // namespace soft_npu::backend
