// Scalars, arrays and tensor lists.
#include <cstring>
#include <vector>

#include "common/data_type.h"
#include "descriptors/handles.h"

using namespace cann;

struct aclScalar {
  alignas(16) unsigned char bytes[16];
  aclDataType type;
};

struct aclIntArray : std::vector<int64_t> {};
struct aclFloatArray : std::vector<float> {};
struct aclBoolArray : std::vector<uint8_t> {};
struct aclTensorList : std::vector<const aclTensor*> {};

namespace {

template <class Array, class T>
Array* create_array(const char* who, const T* values, uint64_t size) {
  if (values == nullptr && size > 0) return refuse(who, "value is null");
  if (size > INT32_MAX) return refuse(who, "size ", size, " is too large");
  Array* array = HandlePool<Array>::acquire();
  array->assign(values, values + size);
  return array;
}

template <class Array, class T>
bool read_array(const Array* array, const T** values, uint64_t* size) {
  if (!HandlePool<Array>::is_live(array)) return false;
  *values = array->data();
  *size = array->size();
  return true;
}

}  // namespace

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
  if (value == nullptr) return refuse(__func__, "value is null");
  const int bits = bits_of(dataType);
  if (bits == 0) return refuse(__func__, "dataType is not a type of number");
  aclScalar* scalar = HandlePool<aclScalar>::acquire();
  std::memcpy(scalar->bytes, value, (bits + 7) / 8);
  scalar->type = dataType;
  return scalar;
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

aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy_handle(__func__, scalar); }

aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy_handle(__func__, array); }

aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy_handle(__func__, array);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return destroy_handle(__func__, array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  if (HandlePool<aclTensorList>::is_live(list)) {
    for (const aclTensor* tensor : *list) aclDestroyTensor(tensor);
  }
  return destroy_handle(__func__, list);
}

bool softNpuReadScalar(const aclScalar* scalar, const void** value, aclDataType* dataType) {
  if (!HandlePool<aclScalar>::is_live(scalar)) return false;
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
