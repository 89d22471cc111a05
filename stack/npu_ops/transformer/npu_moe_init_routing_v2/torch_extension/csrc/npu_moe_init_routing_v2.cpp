#include "aclnnop/aclnn_moe_init_routing_v3.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

namespace {

constexpr int64_t kMaxExperts = 10240;

aclDataType expanded_dtype(const Tensor& x, int64_t quant_mode) {
  if (quant_mode == -1) return ConvertToAclDataType(x.scalar_type());
  if (quant_mode == 2) return ACL_FLOAT8_E5M2;
  return quant_mode == 3 ? ACL_FLOAT8_E4M3FN : ACL_INT8;
}

// A bad number must reach the operator, which names it, and not the allocator.
int64_t bounded(int64_t size, int64_t most) { return std::clamp<int64_t>(size, 0, most); }

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor> npu_moe_init_routing_v2(
    const Tensor& x, const Tensor& expert_idx, const OptionalTensor& scale,
    const OptionalTensor& offset, int64_t active_num, int64_t expert_capacity, int64_t expert_num,
    int64_t drop_pad_mode, int64_t expert_tokens_num_type, bool expert_tokens_num_flag,
    int64_t quant_mode, const Ints& active_expert_range, int64_t row_idx_type,
    std::optional<int64_t> x_dtype) {
  check_rank(x, "x", 2);
  CANN_CHECK(!x_dtype || acl_dtype(*x_dtype, "x_dtype") == ConvertToAclDataType(x.scalar_type()),
             "an x_dtype other than the dtype of x is not implemented");
  const int64_t slots = expert_idx.numel(), width = x.size(1),
                experts = bounded(expert_num, kMaxExperts);
  const Ints range = active_expert_range.empty() ? Ints{0, experts} : active_expert_range;
  const int64_t active =
      bounded(bounded(range.back(), experts) - bounded(range.front(), experts), experts);
  const int64_t capacity = bounded(expert_capacity, x.size(0));
  const int64_t kept = active_num > 0 ? std::min(active_num, slots) : slots;
  const int64_t rows = drop_pad_mode == 1 ? experts * capacity : kept;

  const Shape shape = drop_pad_mode == 1 ? Shape{experts, capacity, width} : Shape{rows, width};
  const Coded expanded = empty_codes(x, shape, expanded_dtype(x, quant_mode));
  const Coded scales = quant_mode >= 2
                           ? empty_codes(x, {rows, (width + 63) / 64 * 2}, ACL_FLOAT8_E8M0)
                           : empty_codes(x, {rows}, ACL_FLOAT);
  Tensor row_idx = empty(x, {slots}, at::kInt);
  Tensor counts =
      empty(x, expert_tokens_num_type == 2 ? Shape{experts, 2} : Shape{active}, at::kLong);
  ACLNN_CMD(aclnnMoeInitRoutingV3, x, expert_idx, scale, offset, active_num, expert_capacity,
            expert_num, drop_pad_mode, expert_tokens_num_type, expert_tokens_num_flag, quant_mode,
            range, row_idx_type, expanded.wrapped(), row_idx, counts, scales.wrapped());
  return {expanded.tensor, row_idx, counts, scales.tensor};
}

CANN_KERNELS(CANN_KERNEL(npu_moe_init_routing_v2));

}  // namespace cann_ops_nn
