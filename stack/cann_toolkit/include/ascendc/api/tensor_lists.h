// A dynamic input or output. In GM it is words of 64 bits: the byte offset of the pointers; for
// each tensor `index << 32 | rank` and then its dimensions; and the pointers.
#pragma once

#include "keywords.h"

namespace AscendC {

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }

 private:
  friend class ListTensorDesc;

  uint64_t rank_ = 0, index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) { Init(list); }
  void Init(void* list, uint32_t = 0, uint32_t = 0) { words_ = static_cast<uint64_t*>(list); }

  uint32_t GetSize() const {
    uint32_t count = 0;
    for (const uint64_t* entry = words_ + 1; entry < pointers(); entry = after(entry)) ++count;
    return count;
  }

  template <class T>
  T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(pointers()[index]);
  }

  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    const uint64_t* entry = words_ + 1;
    for (uint32_t i = 0; i < index; ++i) entry = after(entry);
    desc.rank_ = rank_of(entry);
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index);
    for (uint32_t axis = 0; desc.shape_ && axis < desc.rank_; ++axis) {
      desc.shape_[axis] = entry[1 + axis];
    }
  }

 private:
  static uint32_t rank_of(const uint64_t* entry) { return static_cast<uint32_t>(*entry); }
  static const uint64_t* after(const uint64_t* entry) { return entry + 1 + rank_of(entry); }
  const uint64_t* pointers() const { return words_ + words_[0] / sizeof(uint64_t); }

  const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
