// The outputs of the quantising operators, for their wrappers.
#pragma once

#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

// A tensor whose bytes an operator is to see as another type.
struct Coded {
  Tensor tensor;
  aclDataType dtype;

  TensorWrapper wrapped() const { return {tensor, dtype}; }
};

// For values of this shape; 4-bit ones take half of its last dimension.
inline Coded empty_codes(const Tensor& like, Shape shape, aclDataType dtype) {
  if (Is4BitDtype(dtype)) shape.back() /= 2;
  return {empty(like, shape, torch_dtype(dtype)), dtype};
}

// Of the scales for blocks along `dim`, which is counted from the front.
inline Shape mx_scale_shape(Shape shape, int64_t dim, int64_t block_size = 32) {
  shape[dim] = (shape[dim] + 2 * block_size - 1) / (2 * block_size);
  shape.push_back(2);
  return shape;
}

// Of the scales down the columns of a matrix, whose blocks start again at each group if it has any.
inline Shape column_scale_shape(at::IntArrayRef shape, const OptionalTensor& group_index) {
  const int64_t pairs = group_index ? shape[0] / 64 + group_index->numel() : (shape[0] + 63) / 64;
  return {pairs, shape[1], 2};
}

inline Shape grouped_scale_shape(const Tensor& x, const Tensor& group_index) {
  CANN_CHECK(x.dim() == 2, "x has shape ", x.sizes(), ", but must have 2 dimensions");
  return column_scale_shape(x.sizes(), group_index);
}

inline Coded empty_scale_bytes(const Tensor& like, const Shape& shape) {
  return {empty(like, shape, at::kByte), ACL_FLOAT8_E8M0};
}

// dst_type by the general rule, for values of the shape of x.
inline aclDataType mx_dtype(int64_t dst_type, const Tensor& x, const char* name) {
  const aclDataType dtype = acl_dtype(dst_type, "dst_type");
  const bool fp4 = dtype == ACL_FLOAT4_E2M1 || dtype == ACL_FLOAT4_E1M2;
  CANN_CHECK(fp4 || dtype == ACL_FLOAT8_E4M3FN || dtype == ACL_FLOAT8_E5M2, "dst_type is ",
             dst_type, ", but must be an FP8 or FP4 type");
  if (fp4) halved(x, name);
  return dtype;
}

}  // namespace cann_ops_nn
