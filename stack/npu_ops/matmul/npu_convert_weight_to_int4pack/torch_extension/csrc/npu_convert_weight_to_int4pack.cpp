#include "aclnnop/aclnn_convert_weight_to_int4_pack.h"
#include "cann_ops_nn/matmul.h"
#include "soft_npu/format_labels.h"

namespace cann_ops_nn {

Tensor npu_convert_weight_to_int4pack(const Tensor& weight, int64_t /*inner_k_tiles*/) {
  check_rank(weight, "weight", 2);
  Shape shape = shape_of(weight);
  shape.back() /= 8;
  Tensor packed = empty(weight, shape);
  ACLNN_CMD(aclnnConvertWeightToINT4Pack, weight, packed);
  if (is_fractal_nz(weight)) soft_npu::set_npu_format(packed, ACL_FORMAT_FRACTAL_NZ);
  return packed;
}

CANN_KERNELS(CANN_KERNEL(npu_convert_weight_to_int4pack));

}  // namespace cann_ops_nn
