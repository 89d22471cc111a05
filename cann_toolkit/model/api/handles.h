// The objects behind the handles of acl/acl_mdl.h, and how its functions fail.
#pragma once

#include <optional>

#include "acl/acl.h"
#include "common/handle_pool.h"
#include "model/model.h"
#include "opdev/plan.h"

struct aclDataBuffer {
  void* data;
  size_t size;
};

struct aclTensorDesc {
  aclDataType dtype;
  aclFormat format;
  cann::Shape shape;
};

struct aclmdlDataset {
  struct Entry {
    aclDataBuffer* buffer;
    aclTensorDesc* description;  // Owned; null until it is set.
  };

  void describe(size_t index, const aclTensorDesc& description);

  std::vector<Entry> entries;
  std::optional<std::vector<int64_t>> gear;
};

struct aclmdlDesc {
  std::shared_ptr<cann::model::Interface> interface;
};

namespace cann::model {

inline constexpr int kBadParameter = ACL_ERROR_INVALID_PARAM;

template <class T>
T& live(T* handle, const char* name) {
  require(HandlePool<std::remove_const_t<T>>::is_live(handle), kBadParameter, name,
          " is null or was destroyed");
  return *handle;
}

template <class T>
T& present(T* pointer, const char* name) {
  require(pointer != nullptr, kBadParameter, name, " is null");
  return *pointer;
}

template <class T>
auto& item(T& list, size_t index) {
  require(index < list.size(), kBadParameter, "index is ", index, ", but there are ", list.size());
  return list[index];
}

// Like guarded, with the runtime's statuses in place of the operators'.
inline aclError status_of(const char* who, FunctionRef<void()> action) {
  const int status = guarded(who, action);
  if (status == ACLNN_ERR_RUNTIME_ERROR) return ACL_ERROR_BAD_ALLOC;
  return status == kInvalid || status == kNullArgument ? kBadParameter : status;
}

// For a function that returns a value: that of compute(), or `otherwise` if it fails.
template <class T, class F>
T value_of(const char* who, T otherwise, F compute) {
  guarded(who, [&] { otherwise = compute(); });
  return otherwise;
}

std::shared_ptr<Model> find_model(uint32_t id);

}  // namespace cann::model
