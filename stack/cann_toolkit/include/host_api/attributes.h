// The values of an operator's attributes.
#pragma once

#include <vector>

#include "types.h"

namespace gert {

class ContinuousVector {
 public:
  ContinuousVector() = default;
  SOFT_NPU_HOST_API ContinuousVector(const void* values, size_t count, size_t element_size);

  size_t GetSize() const { return count_; }
  size_t GetCapacity() const { return count_; }
  const void* GetData() const { return words_.data(); }

 private:
  size_t count_ = 0;
  std::vector<uint64_t> words_;  // They end in a zero, so a string needs no terminator.
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

}  // namespace gert

namespace softnpu::host {

enum class AttributeType { kInt, kFloat, kBool, kString, kListInt, kListFloat, kListBool, kNested };

struct AttributeValue {
  AttributeType type = AttributeType::kInt;
  gert::ContinuousVector elements;  // int64_t, float, bool or char. A scalar has one.
};

}  // namespace softnpu::host

namespace gert {

// Attributes count in the order of the definition. Past the last, each function gives null.
class RuntimeAttrs {
 public:
  template <class T>
  const T* GetAttrPointer(size_t index) const {
    return static_cast<const T*>(address_of(index));
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  size_t GetAttrNum() const { return values.size(); }

  std::vector<softnpu::host::AttributeValue> values;

 private:
  SOFT_NPU_HOST_API const void* address_of(size_t index) const;
};

}  // namespace gert
