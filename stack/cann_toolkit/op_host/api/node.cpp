#include "host_api/node.h"

#include <cstring>

namespace gert {

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (size_t i = 0; i < rank_; ++i) {
    if (__builtin_mul_overflow(size, GetDim(i), &size)) return kInvalidDimValue;
  }
  return size;
}

bool Shape::operator==(const Shape& other) const {
  bool equal = rank_ == other.rank_;
  for (size_t i = 0; equal && i < rank_; ++i) equal = GetDim(i) == other.GetDim(i);
  return equal;
}

ContinuousVector::ContinuousVector(const void* values, size_t count, size_t element_size)
    : count_(count), words_(count * element_size / sizeof(uint64_t) + 1) {
  if (count > 0) std::memcpy(words_.data(), values, count * element_size);
}

const void* RuntimeAttrs::address_of(size_t index) const {
  if (index >= values.size()) return nullptr;
  const softnpu::host::AttributeValue& value = values[index];
  const bool is_list = value.type >= softnpu::host::AttributeType::kListInt;
  return is_list ? &value.elements : value.elements.GetData();
}

}  // namespace gert

namespace softnpu::host {

gert::Tensor* Ports::tensor(size_t index) const {
  return index < tensors.size() ? &tensors[index] : nullptr;
}

gert::Tensor* Ports::tensor(size_t port, size_t member) const {
  const gert::AnchorInstanceInfo* found = instance(port);
  if (found == nullptr || member >= found->GetInstanceNum()) return nullptr;
  return tensor(found->GetInstanceStart() + member);
}

const gert::AnchorInstanceInfo* Ports::instance(size_t port) const {
  return port < instances.size() ? &instances[port] : nullptr;
}

}  // namespace softnpu::host
