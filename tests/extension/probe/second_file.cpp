// Shows that two files of one wrapper can include the header, and that no declaration is needed.
#include "aclnn_common.h"
#include "op_plugin/utils/op_api_common.h"

namespace cann_ops_nn {

at::Tensor absent(const at::Tensor& x) {
  TORCH_CHECK(GetOpApiFuncAddr("aclnnProbe") && !GetOpApiFuncAddr("aclnnAbsent"));
  EXEC_NPU_CMD_EXT(aclnnAbsent, StorageShapeTensor{x}, std::nullopt, std::vector<double>{1.0}, 1);
  return x;
}

at::Tensor hifloat4(const at::Tensor& x) {
  static_assert(ACL_HIFLOAT4_NUM == 42 && ACL_HIFLOAT4_SCALE_NUM == 43);
  const TensorWrapper packed{x, ACL_HIFLOAT4_NUM};
  ACLNN_CMD(aclnnProbe, packed);
  return x;
}

}  // namespace cann_ops_nn
