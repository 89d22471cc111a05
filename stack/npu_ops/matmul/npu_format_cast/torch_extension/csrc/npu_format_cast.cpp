#include "aclnnop/aclnn_npu_format_cast.h"
#include "cann_ops_nn/wrapper.h"
#include "soft_npu/format_labels.h"

namespace cann_ops_nn {

namespace {

using Unused = const std::optional<int64_t>&;

void check_format(const Tensor& input, int64_t acl_format) {
  CANN_CHECK(acl_format == ACL_FORMAT_ND || acl_format == ACL_FORMAT_FRACTAL_NZ, "acl_format ",
             acl_format, " is not implemented; ND (2) and FRACTAL_NZ (29) are");
  if (acl_format == ACL_FORMAT_FRACTAL_NZ) check_rank(input, "input", 2);
}

void check_on_npu(const Tensor& tensor, const char* name) {
  CANN_CHECK(!tensor.is_cpu(), name, " is on cpu, but must be on the NPU: move it with .npu()");
}

}  // namespace

// The bytes stay plain, so that every torch operator can still read them.
Tensor npu_format_cast(const Tensor& input, int64_t acl_format, Unused, Unused) {
  check_format(input, acl_format);
  Tensor result = empty(input, input.sizes());
  ACLNN_CMD(aclnnNpuFormatCast, input, result);
  soft_npu::set_npu_format(result, acl_format);
  return result;
}

Tensor cast_like(const Tensor& input, const Tensor& dst, Unused, Unused) {
  check_on_npu(dst, "dst");
  return npu_format_cast(input, soft_npu::format_labels().format(dst.storage().data()), {}, {});
}

Tensor cast_in_place(const Tensor& input, int64_t acl_format, Unused, Unused) {
  check_format(input, acl_format);
  soft_npu::set_npu_format(input, acl_format);
  return input;
}

// `input` keeps its format, and gets the values of `src`.
Tensor cast_into(const Tensor& input, const Tensor& src, Unused, Unused) {
  check_on_npu(input, "input");
  check_on_npu(src, "src");
  return input.copy_(src);
}

CANN_KERNELS(CANN_KERNEL(npu_format_cast), CANN_OVERLOAD("npu_format_cast.Tensor", cast_like),
             CANN_OVERLOAD("npu_format_cast_", cast_into),
             CANN_OVERLOAD("npu_format_cast_.acl_format", cast_in_place));

}  // namespace cann_ops_nn
