#include "aclnnop/aclnn_cla_gate_quant.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {
namespace {

aclDataType element_type(int64_t dst_type) {
  const bool fp8 = dst_type == static_cast<int64_t>(at::kFloat8_e5m2) ||
                   dst_type == static_cast<int64_t>(at::kFloat8_e4m3fn);
  const bool fp4 =
      dst_type == ACL_FLOAT4_E2M1 + g_toAclOffset || dst_type == ACL_FLOAT4_E1M2 + g_toAclOffset;
  TORCH_CHECK_VALUE(fp8 || fp4, "cla_gate_quant: dst_type is ", dst_type,
                    ", but must be a torch FP8 dtype, 296 (E2M1) or 297 (E1M2)");
  return acl_dtype(dst_type, "dst_type");
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor> cla_gate_quant(
    const Tensor& global_attn, const Tensor& local_attn, const Tensor& global_gate_logits,
    const Tensor& local_gate_logits, std::optional<int64_t> dst_type, const std::string& round_mode,
    int64_t scale_alg, const std::string& input_attn_layout, bool dual_axis_flag) {
  const aclDataType dtype =
      element_type(dst_type.value_or(static_cast<int64_t>(at::kFloat8_e4m3fn)));
  const Tensor& like = global_attn;
  check_rank(like, "global_attn", 3);
  const Shape shape{like.size(0), like.size(1) * like.size(2)}, none{0};
  const Coded row_data = empty_codes(like, shape, dtype);
  const Coded row_scale = empty_scale_bytes(like, mx_scale_shape(shape, 1));
  const Coded col_data = empty_codes(like, dual_axis_flag ? shape : none, dtype);
  const Coded col_scale = empty_scale_bytes(like, dual_axis_flag ? mx_scale_shape(shape, 0) : none);
  const auto if_dual = [&](const Coded& coded) {
    return dual_axis_flag ? std::optional(coded.wrapped()) : std::nullopt;
  };
  ACLNN_CMD(aclnnClaGateQuant, global_attn, local_attn, global_gate_logits, local_gate_logits,
            round_mode, scale_alg, int64_t{dtype}, input_attn_layout, dual_axis_flag,
            row_data.wrapped(), row_scale.wrapped(), if_dual(col_data), if_dual(col_scale));
  return {row_data.tensor, row_scale.tensor, col_data.tensor, col_scale.tensor};
}

CANN_KERNELS(CANN_KERNEL(cla_gate_quant));

}  // namespace cann_ops_nn
