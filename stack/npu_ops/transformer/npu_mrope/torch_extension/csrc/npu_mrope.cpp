#include "aclnnop/aclnn_rope_with_sin_cos_cache_v2.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

std::tuple<Tensor, Tensor> npu_mrope(const Tensor& positions, const Tensor& query,
                                     const Tensor& key, const Tensor& cos_sin_cache,
                                     int64_t head_size, const std::optional<Ints>& mrope_section,
                                     const std::optional<std::string>& rotary_mode,
                                     const std::optional<std::string>& cache_mode) {
  const std::string pairing = rotary_mode.value_or("half"),
                    sections = cache_mode.value_or("default");
  // torch_npu's code and its manual spell the second mode differently.
  CANN_CHECK(pairing == "half" || pairing == "interleave" || pairing == "interleaved",
             "rotary_mode is '", pairing, "', but it must be 'half' or 'interleave'");
  CANN_CHECK(sections == "default" || sections == "interleave", "cache_mode is '", sections,
             "', but it must be 'default' or 'interleave'");
  const bool pairs_halves = pairing == "half";
  const int64_t cache_code = sections == "interleave";
  Tensor query_out = empty(query, query.sizes()), key_out = empty(key, key.sizes());
  ACLNN_CMD(aclnnRopeWithSinCosCacheV2, positions, query, key, cos_sin_cache, mrope_section,
            head_size, pairs_halves, cache_code, query_out, key_out);
  return {query_out, key_out};
}

CANN_KERNELS(CANN_KERNEL(npu_mrope));

}  // namespace cann_ops_nn
