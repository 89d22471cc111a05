#include "aclnnop/aclnn_scatter_pa_kv_cache.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

void npu_scatter_pa_kv_cache(const Tensor& key, const Tensor& value, const Tensor& key_cache,
                             const Tensor& value_cache, const Tensor& slot_mapping,
                             const OptionalTensor& compress_lens,
                             const OptionalTensor& compress_seq_offsets,
                             const OptionalTensor& seq_lens,
                             const std::optional<std::string>& cache_mode) {
  const std::string scatter_mode = "None";
  const std::optional<Ints> absent;
  ACLNN_CMD(aclnnScatterPaKvCache, key, key_cache, slot_mapping, value, value_cache, compress_lens,
            compress_seq_offsets, seq_lens, cache_mode, scatter_mode, absent, absent);
}

void reshape_and_cache(const Tensor& key, const Tensor& value, const Tensor& key_cache,
                       const Tensor& value_cache, const Tensor& slot_indices) {
  npu_scatter_pa_kv_cache(key, value, key_cache, value_cache, slot_indices, {}, {}, {}, "Norm");
}

std::tuple<Tensor, Tensor> npu_scatter_pa_kv_cache_functional(
    const Tensor& key, const Tensor& value, const Tensor& key_cache, const Tensor& value_cache,
    const Tensor& slot_mapping, const OptionalTensor& compress_lens,
    const OptionalTensor& compress_seq_offsets, const OptionalTensor& seq_lens,
    const std::optional<std::string>& cache_mode) {
  const Tensor keys = key_cache.clone(at::MemoryFormat::Contiguous);
  const Tensor values = value_cache.clone(at::MemoryFormat::Contiguous);
  npu_scatter_pa_kv_cache(key, value, keys, values, slot_mapping, compress_lens,
                          compress_seq_offsets, seq_lens, cache_mode);
  return {keys, values};
}

CANN_KERNELS(CANN_KERNEL(npu_scatter_pa_kv_cache), CANN_KERNEL(npu_scatter_pa_kv_cache_functional),
             CANN_OVERLOAD("_npu_reshape_and_cache", reshape_and_cache));

}  // namespace cann_ops_nn
