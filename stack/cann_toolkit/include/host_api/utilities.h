// Ops::Base: small helpers that tilings and shape functions share.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "context.h"

namespace Ops::Base {

// A divisor of 0 is no error: the two divisions give `value` back, and the two alignments 0.
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T CeilDiv(T value, T divisor) {
  if (divisor == 0) return value;
  return value / divisor + (value % divisor != 0 && (value > 0) == (divisor > 0));
}
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T FloorDiv(T value, T divisor) {
  return divisor == 0 ? value : value / divisor;
}
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T CeilAlign(T value, T unit) {
  return CeilDiv(value, unit) * unit;
}
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T FloorAlign(T value, T unit) {
  return FloorDiv(value, unit) * unit;
}

template <class T>
bool IsFloatEqual(T a, T b) {
  return std::abs(a - b) <= std::numeric_limits<T>::epsilon();
}

template <class Context>
uint32_t GetUbBlockSize(Context*) {
  return 32;
}
template <class Context>
uint32_t GetVRegSize(Context*) {
  return 256;
}
template <class Context>
uint32_t GetCacheLineSize(Context*) {
  return 256;
}
template <class Context>
uint32_t GetSimtMaxThreadNum(Context*) {
  return 2048;
}
template <class Context>
uint32_t GetAivCoreNum(Context* context) {
  return context->GetPlatformInfo()->chip().vectorCores;
}
template <class Context>
uint32_t GetAicCoreNum(Context* context) {
  return context->GetPlatformInfo()->chip().cubeCores;
}
template <class Context>
uint32_t GetUbSize(Context* context) {
  return context->GetPlatformInfo()->chip().unifiedKiB << 10;
}

SOFT_NPU_HOST_API std::string ToString(const gert::Shape& shape);
SOFT_NPU_HOST_API std::string ToString(ge::DataType type);
SOFT_NPU_HOST_API std::string ToString(ge::Format format);
inline std::string GetOpInfo(const std::string& name) { return name; }
inline std::string GetOpInfo(const gert::ExtendedKernelContext* context) {
  return context ? context->GetNodeName() : "null";
}
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

// An unknown dimension is -1, and an unknown rank is the shape {-2}.
SOFT_NPU_HOST_API bool IsUnknownRank(const gert::Shape& shape);
SOFT_NPU_HOST_API bool IsUnknownShape(const gert::Shape& shape);
SOFT_NPU_HOST_API void SetUnknownRank(gert::Shape& shape);
SOFT_NPU_HOST_API void SetUnknownShape(int64_t rank, gert::Shape& shape);
// {1} in place of a scalar's shape.
SOFT_NPU_HOST_API const gert::Shape& EnsureNotScalar(const gert::Shape& shape);
SOFT_NPU_HOST_API bool BroadcastShape(const gert::Shape* a, const gert::Shape* b,
                                      gert::Shape* result);

// Every output gets the first input's shape.
SOFT_NPU_HOST_API ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
// The first output gets the shape that the first `inputs` inputs broadcast to.
SOFT_NPU_HOST_API ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context,
                                                       size_t inputs);
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}

// The values of an int32 or int64 input that the operator depends on. False if it has none.
SOFT_NPU_HOST_API bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t input,
                                          gert::Shape& values);
template <class T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t input, T& value) {
  gert::Shape values;
  if (!GetConstIntToShape(context, input, values) || values.IsScalar()) return false;
  value = static_cast<T>(values[0]);
  return true;
}

}  // namespace Ops::Base
