// Dtype codes, and the checks that wrappers share.
#include "bridge.h"

namespace cann_ops_nn {
namespace {

// By number, as older versions of torch lack the names.
constexpr auto kFloat8E8M0 = static_cast<at::ScalarType>(44);
constexpr auto kFloat4E2M1Pair = static_cast<at::ScalarType>(45);

struct Dtype {
  aclDataType acl;
  int bits;
  at::ScalarType torch = at::ScalarType::Undefined;
};

constexpr Dtype kDtypes[] = {
    {ACL_FLOAT, 32, at::kFloat},
    {ACL_BF16, 16, at::kBFloat16},
    {ACL_FLOAT16, 16, at::kHalf},
    {ACL_INT64, 64, at::kLong},
    {ACL_INT32, 32, at::kInt},
    {ACL_INT16, 16, at::kShort},
    {ACL_INT8, 8, at::kChar},
    {ACL_UINT64, 64, at::kUInt64},
    {ACL_UINT32, 32, at::kUInt32},
    {ACL_UINT16, 16, at::kUInt16},
    {ACL_UINT8, 8, at::kByte},
    {ACL_DOUBLE, 64, at::kDouble},
    {ACL_BOOL, 8, at::kBool},
    {ACL_COMPLEX32, 32, at::kComplexHalf},
    {ACL_COMPLEX64, 64, at::kComplexFloat},
    {ACL_COMPLEX128, 128, at::kComplexDouble},
    {ACL_FLOAT8_E5M2, 8, at::kFloat8_e5m2},
    {ACL_FLOAT8_E4M3FN, 8, at::kFloat8_e4m3fn},
    {ACL_FLOAT8_E8M0, 8, kFloat8E8M0},
    {ACL_FLOAT4_E2M1, 4, kFloat4E2M1Pair},
    {ACL_FLOAT4_E1M2, 4},
    {ACL_INT4, 4},
    {ACL_HIFLOAT8, 8},
    {ACL_FLOAT6_E3M2, 6},
    {ACL_FLOAT6_E2M3, 6},
    {ACL_UINT1, 1},
};

bool torch_has(int64_t code) {
  return code >= 0 && code < static_cast<int64_t>(at::ScalarType::Undefined);
}

const Dtype* find_by_code(int64_t code) {
  for (const Dtype& dtype : kDtypes) {
    if (code == g_toAclOffset + dtype.acl) return &dtype;
    if (code == static_cast<int64_t>(dtype.torch) && torch_has(code)) return &dtype;
  }
  return nullptr;
}

}  // namespace

void refuse(bool in_rehearsal, const std::string& message) {
  TORCH_CHECK_VALUE(!in_rehearsal, message);
  TORCH_CHECK(false, message);
}

int bits_of(aclDataType dtype) {
  const Dtype* found = find_by_code(g_toAclOffset + dtype);
  return found ? found->bits : 0;
}

aclDataType acl_dtype(int64_t code, const char* name) {
  const Dtype* found = find_by_code(code);
  CANN_CHECK(found, name, " is ", code,
             ", but must be a torch dtype that the NPU has, or an aclDataType plus 256");
  return found->acl;
}

at::ScalarType torch_dtype(aclDataType dtype) {
  const Dtype* found = find_by_code(g_toAclOffset + dtype);
  const bool has = found && found->bits >= 8 && torch_has(static_cast<int64_t>(found->torch));
  return has ? found->torch : at::kByte;
}

Tensor empty(const Tensor& like, at::IntArrayRef shape, at::ScalarType dtype) {
  return empty_on(like.device(), shape, dtype);
}

Ints read_ints(const Tensor& tensor, const char* name) {
  CANN_CHECK(tensor.scalar_type() == at::kInt || tensor.scalar_type() == at::kLong, name,
             " has dtype ", tensor.scalar_type(), ", but must be int32 or int64");
  const Tensor values = tensor.cpu().to(at::kLong).contiguous();
  const int64_t* first = values.const_data_ptr<int64_t>();
  return {first, first + values.numel()};
}

void check_rank(const Tensor& tensor, const char* name, int64_t at_least) {
  CANN_CHECK(tensor.dim() >= at_least, name, " has shape ", tensor.sizes(),
             ", but must have at least ", at_least, at_least == 1 ? " dimension" : " dimensions");
}

int64_t wrap_dim(const Tensor& tensor, const char* name, int64_t dim) {
  check_rank(tensor, name, 1);
  CANN_CHECK(dim >= -tensor.dim() && dim < tensor.dim(), name, " has shape ", tensor.sizes(),
             ", so dim ", dim, " is out of range");
  return dim < 0 ? dim + tensor.dim() : dim;
}

Shape halved(const Tensor& tensor, const char* name, int64_t dim) {
  Shape shape = shape_of(tensor);
  int64_t& size = shape[wrap_dim(tensor, name, dim)];
  CANN_CHECK(size % 2 == 0, name, " has shape ", tensor.sizes(), ", but its ",
             dim == -1 ? "last dimension" : c10::str("dimension ", dim), " must be even");
  size /= 2;
  return shape;
}

std::string wrong_device(const std::string& name, c10::Device device, const std::string& first,
                         c10::DeviceIndex first_device) {
  if (!device.is_privateuseone()) {
    return c10::str(name, " is on ", device, ", but must be on the NPU: move it with .npu()");
  }
  return c10::str(name, " is on ", device, ", but must be on the device of ", first, ", ",
                  c10::Device(device.type(), first_device));
}

}  // namespace cann_ops_nn

aclDataType ConvertToAclDataType(at::ScalarType dtype) {
  const auto* found = cann_ops_nn::find_by_code(static_cast<int64_t>(dtype));
  TORCH_CHECK(found, "the NPU has no dtype for torch's ", dtype);
  return found->acl;
}

aclDataType GetAclDataType(int64_t code) { return cann_ops_nn::acl_dtype(code, "the dtype code"); }
