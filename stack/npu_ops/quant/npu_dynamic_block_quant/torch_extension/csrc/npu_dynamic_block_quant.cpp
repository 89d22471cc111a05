#include "aclnnop/aclnn_dynamic_block_quant_v2.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {

namespace {

// A bad block size must reach the operator, which names it.
int64_t blocks_in(int64_t size, int64_t block_size) {
  return block_size > 0 ? size / block_size + (size % block_size > 0) : 0;
}

}  // namespace

std::tuple<Tensor, Tensor> npu_dynamic_block_quant(const Tensor& x, double min_scale,
                                                   const std::string& round_mode, int64_t dst_type,
                                                   int64_t row_block_size, int64_t col_block_size,
                                                   double dst_type_max) {
  check_rank(x, "x", 2);
  const aclDataType dtype = acl_dtype(dst_type, "dst_type");
  const Coded y = empty_codes(x, shape_of(x), dtype);
  Shape blocks = shape_of(x);
  blocks[x.dim() - 2] = blocks_in(x.size(-2), row_block_size);
  blocks[x.dim() - 1] = blocks_in(x.size(-1), col_block_size);
  Tensor scale = empty(x, blocks, at::kFloat);
  ACLNN_CMD(aclnnDynamicBlockQuantV2, x, min_scale, round_mode, int64_t{dtype}, row_block_size,
            col_block_size, dst_type_max, y.wrapped(), scale);
  return {y.tensor, scale};
}

CANN_KERNELS(CANN_KERNEL(npu_dynamic_block_quant));

}  // namespace cann_ops_nn
