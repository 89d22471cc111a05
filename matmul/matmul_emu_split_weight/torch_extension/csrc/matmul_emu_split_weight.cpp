#include "aclnnop/aclnn_matmul_emu_split_weight.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

Tensor matmul_emu_split_weight(const Tensor& x, const Tensor& w_high, const Tensor& w_low,
                               double w_low_scale, int64_t y_dtype) {
  check_rank(x, "x", 2);
  check_rank(w_high, "w_high", 2);
  CANN_CHECK(y_dtype == static_cast<int8_t>(y_dtype), "y_dtype is ", y_dtype, ", but it must be 0");
  Tensor y = empty(x, {x.size(0), w_high.size(1)}, at::kFloat);
  ACLNN_CMD(aclnnMatmulEmuSplitWeight, x, w_high, w_low, y, static_cast<float>(w_low_scale),
            static_cast<int8_t>(y_dtype));
  return y;
}

CANN_KERNELS(CANN_KERNEL(matmul_emu_split_weight));

}  // namespace cann_ops_nn
