#include "aclnnop/aclnn_apply_rotary_pos_emb_v2.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_apply_rotary_pos_emb(const Tensor& query, const Tensor& key,
                                                    const Tensor& cos, const Tensor& sin,
                                                    const std::string& layout,
                                                    const std::string& rotary_mode) {
  constexpr const char* kLayouts[] = {"BSND", "SBND", "BNSD", "TND"};
  // BSH is torch_npu's older name for BSND.
  const auto found =
      std::find(std::begin(kLayouts), std::end(kLayouts), layout == "BSH" ? "BSND" : layout);
  CANN_CHECK(found != std::end(kLayouts), "layout is '", layout,
             "', but it must be 'BSND', 'SBND', 'BNSD' or 'TND'");
  const int64_t layout_code = found - kLayouts + 1;
  ACLNN_CMD(aclnnApplyRotaryPosEmbV2, query, key, cos, sin, layout_code, rotary_mode);
  return {query, key};
}

CANN_KERNELS(CANN_KERNEL(npu_apply_rotary_pos_emb));

}  // namespace cann_ops_nn
