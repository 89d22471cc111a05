// What the wrappers of the products share.
#pragma once

#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

using OptionalInt = std::optional<int64_t>;
using OptionalScalar = std::optional<at::Scalar>;

// The tensor's bytes as the dtype that `code` names, or as its own. `tensor` may be undefined.
inline TensorWrapper read_as(const Tensor& tensor, const OptionalInt& code, const char* name) {
  if (!tensor.defined()) return {tensor, ACL_DT_UNDEFINED};
  const aclDataType own = ConvertToAclDataType(tensor.scalar_type());
  const aclDataType dtype = code ? acl_dtype(*code, name) : own;
  const bool is_packed_in_words = dtype == ACL_INT4 && own == ACL_INT32;
  CANN_CHECK(is_packed_in_words || aclDataTypeSize(dtype) == tensor.itemsize(), name, " is ", *code,
             ", whose elements have another size than ", tensor.scalar_type());
  return {tensor, dtype};
}

// The size along dimension -1 or -2. Of those, a 4-bit matrix is packed along the one of stride 1.
// An int32 matrix holds int4.
inline int64_t logical_size(const TensorWrapper& matrix, int64_t dim) {
  const Tensor& tensor = matrix.tensor;
  const int64_t packed = tensor.stride(-1) != 1 && tensor.stride(-2) == 1 ? -2 : -1;
  const bool unpacks = dim == packed && (Is4BitDtype(matrix.dtype) || matrix.dtype == ACL_INT32);
  return tensor.size(dim) * (unpacks ? tensor.element_size() * FP4_IN_INT8 : 1);
}

// Of [.., M, K] times [.., K, N]. op_api refuses batches that do not broadcast.
inline Shape product_shape(const TensorWrapper& x1, const TensorWrapper& x2) {
  check_rank(x1.tensor, "x1", 2);
  check_rank(x2.tensor, "x2", 2);
  const int64_t shared = std::min(x1.tensor.dim(), x2.tensor.dim());
  Shape shape = shape_of(x1.tensor.dim() > shared ? x1.tensor : x2.tensor);
  for (int64_t i = 3; i <= shared; ++i)
    shape.end()[-i] = std::max(x1.tensor.size(-i), x2.tensor.size(-i));
  shape.end()[-2] = logical_size(x1, -2);
  shape.end()[-1] = logical_size(x2, -1);
  return shape;
}

// An integer argument that C takes in 32 bits.
inline int32_t as_int32(int64_t value, const char* name) {
  CANN_CHECK(value == static_cast<int32_t>(value), name, " is ", value,
             ", but it must fit in 32 bits");
  return static_cast<int32_t>(value);
}

inline bool is_fractal_nz(const Tensor& tensor) {
  return !tensor.is_meta() && at_npu::native::get_npu_format(tensor) == ACL_FORMAT_FRACTAL_NZ;
}

inline int64_t packed_group_sizes(const std::optional<Ints>& sizes) {
  int64_t packed = 0;
  for (int64_t size : sizes.value_or(Ints())) {
    CANN_CHECK(sizes->size() == 3 && size >= 0 && size <= 0xFFFF, "group_sizes is ",
               at::IntArrayRef(*sizes), ", but it must be three sizes below 65536");
    packed = packed << 16 | size;
  }
  return packed;
}

}  // namespace cann_ops_nn
