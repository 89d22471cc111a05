#include "aclnnop/aclnn_npu_format_cast.h"
#include "cann_ops_nn/wrapper.h"
#include "soft_npu/format_labels.h"
#include "soft_npu/hardware.h"

namespace cann_ops_nn {

namespace {

using Unused = const std::optional<int64_t>&;

// The label that a request gives.
int64_t format_for(const Tensor& input, int64_t acl_format) {
  if (acl_format == ACL_FORMAT_FRACTAL_NZ)
    return input.dim() < 2 ? soft_npu::kFormatND : acl_format;
  if (acl_format == ACL_FORMAT_ND || acl_format == ACL_FORMAT_NCHW) return acl_format;
  CANN_CHECK(acl_format == ACL_FORMAT_NC1HWC0 || acl_format == ACL_FORMAT_FRACTAL_Z, "acl_format ",
             acl_format, " is not implemented; 0, 2, 3, 4 and 29 are");
  const softNpuChip* chip = softNpuGetChip();
  CANN_CHECK(chip != nullptr && chip->generation != SOFT_NPU_A5, "acl_format is ", acl_format,
             ", which an Ascend950 lacks (SOFT_NPU_SOC)");
  return acl_format;
}

void check_on_npu(const Tensor& tensor, const char* name) {
  CANN_CHECK(!tensor.is_cpu(), name, " is on cpu, but must be on the NPU: move it with .npu()");
}

}  // namespace

// The bytes stay plain, so that every torch operator can still read them.
Tensor npu_format_cast(const Tensor& input, int64_t acl_format, Unused, Unused) {
  const int64_t format = format_for(input, acl_format);
  Tensor result = empty(input, input.sizes());
  ACLNN_CMD(aclnnNpuFormatCast, input, result);
  soft_npu::set_npu_format(result, format);
  return result;
}

Tensor cast_like(const Tensor& input, const Tensor& dst, Unused, Unused) {
  check_on_npu(dst, "dst");
  return npu_format_cast(input, soft_npu::format_labels().format(dst.storage().data()), {}, {});
}

Tensor cast_in_place(const Tensor& input, int64_t acl_format, Unused, Unused) {
  soft_npu::set_npu_format(input, format_for(input, acl_format));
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
