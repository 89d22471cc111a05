// For a wrapper that calls an operator's two phases itself, in place of ACLNN_CMD.
#pragma once

#include <torch_npu/csrc/framework/OpCommand.h>
#include <torch_npu/csrc/framework/interface/EnvVariables.h>
#include <torch_npu/csrc/framework/utils/OpAdapter.h>

#include "cann_ops_nn/aclnn.h"

// GET_OP_API_FUNC(CreateScalar) is the address of aclCreateScalar. Wrappers give their result that
// very name, so this goes through the global one.
#define GET_OP_API_FUNC(name) (&::acl##name)

// The types of three functions that CANN may export, to pool descriptors. Ours exports none.
using InitHugeMemThreadLocal = int (*)(void*, bool);
using UnInitHugeMemThreadLocal = void (*)(void*, bool);
using ReleaseHugeMem = void (*)(void*, bool);

inline const char* GetCustOpApiLibName() { return "libcust_opapi.so"; }
inline const char* GetNnOpApiLibName() { return "libopapi_nn.so"; }

// Copies torch's deterministic flag to the current context.
inline void ApplyDeterministicConfig() { cann_ops_nn::apply_deterministic_setting(); }

// The tensor's offset, counted in values of `dtype`.
inline int64_t ConvertToAclStorageOffset(const at::Tensor& tensor, aclDataType dtype) {
  const int64_t values = Is4BitDtype(dtype) ? tensor.element_size() * FP4_IN_INT8 : 1;
  return tensor.storage_offset() * values;
}

// An argument as ACLNN_CMD would pass it. Give the result to Release.
template <class T>
auto ConvertType(const T& value) {
  static_assert(!std::is_same_v<T, std::string_view> && !std::is_same_v<T, c10::string_view>,
                "ConvertType: a string_view has no final zero, so make it a std::string");
  cann_ops_nn::Call call;
  const auto converted = cann_ops_nn::to_acl(call, value);
  call.disown();
  return converted;
}

inline void Release(aclTensor* tensor) { aclDestroyTensor(tensor); }
inline void Release(aclTensorList* tensors) { aclDestroyTensorList(tensors); }
inline void Release(aclScalar* scalar) { aclDestroyScalar(scalar); }
inline void Release(aclIntArray* array) { aclDestroyIntArray(array); }
inline void Release(aclFloatArray* array) { aclDestroyFloatArray(array); }
inline void Release(aclBoolArray* array) { aclDestroyBoolArray(array); }

template <class T>
void Release(T /*plain*/) {}
