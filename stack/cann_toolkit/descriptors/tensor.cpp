#include <algorithm>
#include <vector>

#include "common/data_type.h"
#include "descriptors/handles.h"

using namespace cann;

template <>
struct cann::Object<aclTensor> {
  static constexpr HandleKind kKind = HandleKind::kTensor;
  std::vector<int64_t> dims, strides, storage_dims;
  int64_t offset;
  aclDataType type;
  aclFormat format;
  void* data;
};

namespace {

using Descriptor = Object<aclTensor>;

// Far above what an operator takes; it keeps a wild count from becoming an allocation.
constexpr uint64_t kMaxRank = 128;

// The product of the nonzero sizes, and the same in bits, must fit in 64 bits.
bool is_valid_shape(const int64_t* dims, uint64_t rank) {
  if (rank > kMaxRank || (dims == nullptr && rank > 0)) return false;
  int64_t bits = 128;
  return std::all_of(dims, dims + rank, [&](int64_t size) {
    return size == 0 || (size > 0 && !__builtin_mul_overflow(bits, size, &bits));
  });
}

aclnnStatus copy_out(const char* who, const aclTensor* tensor,
                     std::vector<int64_t> Descriptor::* member, int64_t** values, uint64_t* count) {
  const Descriptor* found = find_object(tensor);
  if (found == nullptr) return report_handle(who, "tensor", tensor);
  if (!values || !count) return report(ACLNN_ERR_PARAM_NULLPTR, who, "a result pointer is null");
  const auto& source = found->*member;
  *count = source.size();
  *values = new int64_t[source.size()];
  std::copy(source.begin(), source.end(), *values);
  return ACLNN_SUCCESS;
}

template <class T>
aclnnStatus get(const char* who, const aclTensor* tensor, T Descriptor::* member, T* value) {
  const Descriptor* found = find_object(tensor);
  if (found == nullptr) return report_handle(who, "tensor", tensor);
  if (value == nullptr) return report(ACLNN_ERR_PARAM_NULLPTR, who, "the result pointer is null");
  *value = found->*member;
  return ACLNN_SUCCESS;
}

}  // namespace

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  if (storageDims == nullptr) storageDims = viewDims, storageDimsNum = viewDimsNum;
  if (!is_valid_shape(viewDims, viewDimsNum)) {
    return refuse(__func__, "viewDims is null, negative or too large");
  }
  if (!is_valid_shape(storageDims, storageDimsNum)) {
    // The usual formula for the storage's length can give less than 0 for an empty view.
    const bool is_empty = std::count(viewDims, viewDims + viewDimsNum, 0) > 0;
    if (is_empty) {
      return aclCreateTensor(viewDims, viewDimsNum, dataType, stride, offset, format, nullptr, 0,
                             tensorData);
    }
    return refuse(__func__, "storageDims is negative or too large");
  }
  if (data_type_info(dataType).name == nullptr) {
    return refuse(__func__, "dataType ", static_cast<int>(dataType), " is not an aclDataType");
  }
  if (offset < 0) return refuse(__func__, "offset is ", offset, ", below 0");

  return create_object<aclTensor>([&](Descriptor& tensor) {
    tensor.dims.assign(viewDims, viewDims + viewDimsNum);
    tensor.storage_dims.assign(storageDims, storageDims + storageDimsNum);
    if (stride != nullptr) {
      tensor.strides.assign(stride, stride + viewDimsNum);
    } else {
      tensor.strides.assign(viewDimsNum, 1);
      for (uint64_t i = viewDimsNum; i-- > 1;) {
        tensor.strides[i - 1] = tensor.strides[i] * viewDims[i];
      }
    }
    tensor.offset = offset;
    tensor.type = dataType;
    tensor.format = format;
    tensor.data = tensorData;
  });
}

aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t* stride, int64_t offset,
                          aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                          void* tensorDataAddr) {
  Descriptor* found = find_object(tensor);
  if (found == nullptr) return report_handle(__func__, "tensor", tensor);
  const aclTensor* fresh = aclCreateTensor(viewDims, viewDimsNum, dataType, stride, offset, format,
                                           storageDims, storageDimsNum, tensorDataAddr);
  if (fresh == nullptr) return ACLNN_ERR_PARAM_INVALID;
  *found = *find_object(fresh);
  return aclDestroyTensor(fresh);
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
  Descriptor* found = find_object(tensor);
  if (found == nullptr) return report_handle(__func__, "tensor", tensor);
  found->data = addr;
  return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy_handle(__func__, tensor); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
  return copy_out(__func__, tensor, &Descriptor::dims, viewDims, viewDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* stridesNum) {
  return copy_out(__func__, tensor, &Descriptor::strides, strides, stridesNum);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims,
                               uint64_t* storageDimsNum) {
  return copy_out(__func__, tensor, &Descriptor::storage_dims, storageDims, storageDimsNum);
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return get(__func__, tensor, &Descriptor::offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return get(__func__, tensor, &Descriptor::format, format);
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
  return get(__func__, tensor, &Descriptor::type, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
  return get(__func__, tensor, &Descriptor::data, addr);
}

bool softNpuReadTensor(const aclTensor* handle, softNpuTensorInfo* info) {
  const Descriptor* tensor = find_object(handle);
  if (tensor == nullptr) return false;
  info->data = tensor->data;
  info->offset = tensor->offset;
  info->dataType = tensor->type;
  info->format = tensor->format;
  info->rank = tensor->dims.size();
  info->dims = tensor->dims.data();
  info->strides = tensor->strides.data();
  info->storageRank = tensor->storage_dims.size();
  info->storageDims = tensor->storage_dims.data();
  return true;
}
