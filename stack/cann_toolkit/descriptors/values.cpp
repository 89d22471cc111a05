// Scalars, arrays and tensor lists.
#include <cstring>
#include <vector>

#include "common/data_type.h"
#include "descriptors/handles.h"

using namespace cann;

namespace cann {

template <>
struct Object<aclScalar> {
  static constexpr HandleKind kKind = HandleKind::kScalar;
  alignas(16) unsigned char bytes[16];
  aclDataType type;
};

template <class T, HandleKind kind>
struct ArrayOf : std::vector<T> {
  static constexpr HandleKind kKind = kind;
};

template <>
struct Object<aclIntArray> : ArrayOf<int64_t, HandleKind::kIntArray> {};
template <>
struct Object<aclFloatArray> : ArrayOf<float, HandleKind::kFloatArray> {};
template <>
struct Object<aclBoolArray> : ArrayOf<uint8_t, HandleKind::kBoolArray> {};
template <>
struct Object<aclTensorList> : ArrayOf<const aclTensor*, HandleKind::kTensorList> {};
template <>
struct Object<aclScalarList> : ArrayOf<const aclScalar*, HandleKind::kScalarList> {};

}  // namespace cann

namespace {

template <class Array, class T>
Array* create_array(const char* who, const T* values, uint64_t size) {
  if (values == nullptr && size > 0) return refuse(who, "value is null");
  if (size > INT32_MAX) return refuse(who, "size ", size, " is too large");
  return create_object<Array>([&](auto& array) { array.assign(values, values + size); });
}

template <class Array, class T>
bool read_array(const Array* handle, const T** values, uint64_t* size) {
  const auto* array = find_object(handle);
  if (array == nullptr) return false;
  *values = array->data();
  *size = array->size();
  return true;
}

template <class Array>
aclnnStatus get_size(const char* who, const Array* handle, uint64_t* size) {
  const auto* array = find_object(handle);
  if (array == nullptr) return report_handle(who, "array", handle);
  if (size == nullptr) return report(ACLNN_ERR_PARAM_NULLPTR, who, "size is null");
  *size = array->size();
  return ACLNN_SUCCESS;
}

}  // namespace

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
  if (value == nullptr) return refuse(__func__, "value is null");
  const int bits = bits_of(dataType);
  if (bits == 0) return refuse(__func__, "dataType is not a type of number");
  return create_object<aclScalar>([&](auto& scalar) {
    std::memcpy(scalar.bytes, value, (bits + 7) / 8);
    scalar.type = dataType;
  });
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
  return create_array<aclIntArray>(__func__, value, size);
}

aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) {
  return create_array<aclFloatArray>(__func__, value, size);
}

aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) {
  return create_array<aclBoolArray>(__func__, value, size);
}

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
  return create_array<aclTensorList>(__func__, value, size);
}

aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size) {
  return create_array<aclScalarList>(__func__, value, size);
}

aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy_handle(__func__, scalar); }

aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy_handle(__func__, array); }

aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy_handle(__func__, array);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return destroy_handle(__func__, array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  return destroy_handle(__func__, list, [](const auto& tensors) {
    for (const aclTensor* tensor : tensors) aclDestroyTensor(tensor);
  });
}

aclnnStatus aclDestroyScalarList(const aclScalarList* list) {
  return destroy_handle(__func__, list, [](const auto& scalars) {
    for (const aclScalar* scalar : scalars) aclDestroyScalar(scalar);
  });
}

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) {
  return get_size(__func__, array, size);
}

aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size) {
  return get_size(__func__, array, size);
}

aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size) {
  return get_size(__func__, array, size);
}

aclnnStatus aclGetTensorListSize(const aclTensorList* array, uint64_t* size) {
  return get_size(__func__, array, size);
}

aclnnStatus aclGetScalarListSize(const aclScalarList* array, uint64_t* size) {
  return get_size(__func__, array, size);
}

bool softNpuReadScalar(const aclScalar* handle, const void** value, aclDataType* dataType) {
  const auto* scalar = find_object(handle);
  if (scalar == nullptr) return false;
  *value = scalar->bytes;
  *dataType = scalar->type;
  return true;
}

bool softNpuReadIntArray(const aclIntArray* array, const int64_t** values, uint64_t* size) {
  return read_array(array, values, size);
}

bool softNpuReadFloatArray(const aclFloatArray* array, const float** values, uint64_t* size) {
  return read_array(array, values, size);
}

bool softNpuReadBoolArray(const aclBoolArray* array, const uint8_t** values, uint64_t* size) {
  return read_array(array, values, size);
}

bool softNpuReadTensorList(const aclTensorList* list, const aclTensor* const** tensors,
                           uint64_t* size) {
  return read_array(list, tensors, size);
}
