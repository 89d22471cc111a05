#include "aclnnop/aclnn_kv_rms_norm_rope_cache.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor, Tensor, Tensor> npu_kv_rmsnorm_rope_cache(
    const Tensor& kv, const Tensor& gamma, const Tensor& cos, const Tensor& sin,
    const Tensor& index, const Tensor& k_cache, const Tensor& ckv_cache,
    const OptionalTensor& k_rope_scale, const OptionalTensor& c_kv_scale,
    const OptionalTensor& k_rope_offset, const OptionalTensor& c_kv_offset, const OptionalTensor& v,
    double epsilon, const std::string& cache_mode, bool is_output_kv) {
  CANN_CHECK(!v, "the form with v is not implemented");
  check_rank(kv, "kv", 4);
  Tensor k_rope = empty(kv, {kv.size(0), kv.size(1), kv.size(2), 64});
  Tensor c_kv = empty(kv, {kv.size(0), kv.size(1), kv.size(2), 512});
  ACLNN_CMD(aclnnKvRmsNormRopeCache, kv, gamma, cos, sin, index, k_cache, ckv_cache, k_rope_scale,
            c_kv_scale, k_rope_offset, c_kv_offset, epsilon, cache_mode, is_output_kv, k_rope,
            c_kv);
  return {k_cache, ckv_cache, k_rope, c_kv};
}

CANN_KERNELS(CANN_KERNEL(npu_kv_rmsnorm_rope_cache));

}  // namespace cann_ops_nn
