#include "aclnnop/aclnn_mx_to_block_mx_quant.h"
#include "cann_ops_nn/quantized.h"

namespace cann_ops_nn {
namespace {

// ScalarType numbers, which an older torch has no names for.
constexpr int kE8M0 = 44, kPackedE2M1 = 45;

void check_bytes(const Tensor& tensor, const char* name, int own_type, const char* own_name) {
  const at::ScalarType dtype = tensor.scalar_type();
  CANN_CHECK(dtype == at::kByte || static_cast<int>(dtype) == own_type, name, " has dtype ", dtype,
             ", but must be uint8 or ", own_name);
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> mx_to_block_mx_quant(const Tensor& x, const Tensor& mxscale,
                                                        int64_t dst_type, int64_t x_type) {
  check_rank(x, "x", 2);
  CANN_CHECK(x_type == 296 || x_type == 297, "x_type is ", x_type,
             ", but must be 296 (E2M1) or 297 (E1M2)");
  check_bytes(x, "x", kPackedE2M1, "float4_e2m1fn_x2");
  check_bytes(mxscale, "mxscale", kE8M0, "float8_e8m0fnu");
  Shape shape = shape_of(x);
  shape.back() *= 2;
  const Coded y = empty_codes(x, shape, acl_dtype(dst_type, "dst_type"));
  const Coded scale1 = empty_scale_bytes(x, mx_scale_shape(shape, x.dim() - 1));
  const Coded scale2 = empty_scale_bytes(x, mx_scale_shape(shape, x.dim() - 2));
  // A descriptor of 4-bit elements can only show pairs whose bytes are next to each other.
  const Coded packed{x.stride(-1) == 1 ? x : x.view(at::kByte).clone(at::MemoryFormat::Contiguous),
                     acl_dtype(x_type, "x_type")};
  const TensorWrapper scales{mxscale, ACL_FLOAT8_E8M0};
  ACLNN_CMD(aclnnMxToBlockMxQuant, packed.wrapped(), scales, int64_t{y.dtype}, y.wrapped(),
            scale1.wrapped(), scale2.wrapped());
  return {y.tensor, scale1.tensor, scale2.tensor};
}

CANN_KERNELS(CANN_KERNEL(mx_to_block_mx_quant));

}  // namespace cann_ops_nn
