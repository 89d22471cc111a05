// The dtypes of torch and of ACL, and the tensor wrappers that tell ACLNN_CMD which to use.
#pragma once

#include <ATen/core/Tensor.h>

#include "acl/acl_base.h"

// Defined in the bridge, the library that every wrapper links.
#define CANN_OPS_NN_API __attribute__((visibility("default")))

constexpr int64_t FP4_IN_INT8 = 2;
constexpr int g_toAclOffset = 256;

enum class DType {
  DT_UNDEFINED = g_toAclOffset + ACL_DT_UNDEFINED,
  FLOAT = g_toAclOffset + ACL_FLOAT,
  FLOAT16 = g_toAclOffset + ACL_FLOAT16,
  INT8 = g_toAclOffset + ACL_INT8,
  INT32 = g_toAclOffset + ACL_INT32,
  UINT8 = g_toAclOffset + ACL_UINT8,
  INT16 = g_toAclOffset + ACL_INT16,
  UINT16 = g_toAclOffset + ACL_UINT16,
  UINT32 = g_toAclOffset + ACL_UINT32,
  INT64 = g_toAclOffset + ACL_INT64,
  UINT64 = g_toAclOffset + ACL_UINT64,
  DOUBLE = g_toAclOffset + ACL_DOUBLE,
  BOOL = g_toAclOffset + ACL_BOOL,
  STRING = g_toAclOffset + ACL_STRING,
  COMPLEX64 = g_toAclOffset + ACL_COMPLEX64,
  COMPLEX128 = g_toAclOffset + ACL_COMPLEX128,
  BF16 = g_toAclOffset + ACL_BF16,
  INT4 = g_toAclOffset + ACL_INT4,
  UINT1 = g_toAclOffset + ACL_UINT1,
  COMPLEX32 = g_toAclOffset + ACL_COMPLEX32,
  HIFLOAT8 = g_toAclOffset + ACL_HIFLOAT8,
  FLOAT8_E5M2 = g_toAclOffset + ACL_FLOAT8_E5M2,
  FLOAT8_E4M3FN = g_toAclOffset + ACL_FLOAT8_E4M3FN,
  FLOAT8_E8M0 = g_toAclOffset + ACL_FLOAT8_E8M0,
  FLOAT6_E3M2 = g_toAclOffset + ACL_FLOAT6_E3M2,
  FLOAT6_E2M3 = g_toAclOffset + ACL_FLOAT6_E2M3,
  FLOAT4_E2M1 = g_toAclOffset + ACL_FLOAT4_E2M1,
  FLOAT4_E1M2 = g_toAclOffset + ACL_FLOAT4_E1M2,
};

// A tensor's bytes, read as `dtype`.
struct TensorWrapper {
  const at::Tensor& tensor;
  aclDataType dtype;
  // The dimension that holds 4-bit values. If negative, the one of the last two whose stride is 1.
  int64_t packed_dim = -1;
};

struct TensorListWrapper {
  at::TensorList tensor_list;
  aclDataType dtype;
};

// A tensor whose storage dims are its shape, rather than one flat length.
struct StorageShapeTensor {
  const at::Tensor& tensor;
};

inline bool Is4BitDtype(aclDataType dtype) {
  return dtype == ACL_INT4 || dtype == ACL_FLOAT4_E2M1 || dtype == ACL_FLOAT4_E1M2;
}

// Throws if ACL has no such type.
CANN_OPS_NN_API aclDataType ConvertToAclDataType(at::ScalarType dtype);

// From 256 on, a code is an aclDataType plus 256; below that, a ScalarType. Throws if it is
// neither.
CANN_OPS_NN_API aclDataType GetAclDataType(int64_t code);
