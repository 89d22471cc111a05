#include "aclnnop/aclnn_gather_pa_kv_cache.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

void npu_gather_pa_kv_cache(const Tensor& key_cache, const Tensor& value_cache,
                            const Tensor& block_tables, const Tensor& seq_lens, const Tensor& key,
                            const Tensor& value, const OptionalTensor& seq_offset,
                            bool is_seq_lens_cumsum) {
  // A meta tensor has no label, so its shape must tell.
  const bool tiled = key_cache.is_meta()
                         ? key.dim() != 3 || key_cache.dim() != 4 ||
                               key_cache.sizes().slice(2) != key.sizes().slice(1)
                         : at_npu::native::get_npu_format(key_cache) == ACL_FORMAT_FRACTAL_NZ;
  const std::string cache_mode = tiled ? "PA_NZ" : "Norm";
  ACLNN_CMD(aclnnGatherPaKvCache, key_cache, value_cache, block_tables, seq_lens, key, value,
            seq_offset, cache_mode, is_seq_lens_cumsum);
}

CANN_KERNELS(CANN_KERNEL(npu_gather_pa_kv_cache));

}  // namespace cann_ops_nn
