// The objects behind the handles of acl/acl_mdl.h, and how its functions fail.
#pragma once

#include <optional>

#include "acl/acl.h"
#include "common/handle_pool.h"
#include "model/model.h"
#include "opdev/plan.h"

namespace cann {

template <>
struct Object<aclDataBuffer> {
  static constexpr HandleKind kKind = HandleKind::kDataBuffer;
  void* data;
  size_t size;
};

template <>
struct Object<aclTensorDesc> {
  static constexpr HandleKind kKind = HandleKind::kTensorDesc;
  aclDataType dtype;
  aclFormat format;
  Shape shape;
};

template <>
struct Object<aclmdlDataset> {
  static constexpr HandleKind kKind = HandleKind::kDataset;

  struct Entry {
    aclDataBuffer* buffer;
    aclTensorDesc* description;  // Owned; null until it is set.
  };

  void describe(size_t index, const Object<aclTensorDesc>& description);

  std::vector<Entry> entries;
  std::optional<std::vector<int64_t>> gear;
};

template <>
struct Object<aclmdlDesc> {
  static constexpr HandleKind kKind = HandleKind::kModelDesc;
  std::shared_ptr<model::Interface> interface;
};

}  // namespace cann

namespace cann::model {

inline constexpr int kBadParameter = ACL_ERROR_INVALID_PARAM;
inline constexpr char kNotLive[] = " is null, was destroyed or was never made";

template <class Handle>
Object<Handle>& live(const Handle* handle, const char* name) {
  Object<Handle>* object = find_object(handle);
  require(object != nullptr, kBadParameter, name, kNotLive);
  return *object;
}

template <class Handle>
Handle* create(const Object<Handle>& contents = {}) {
  return create_object<Handle>([&](auto& object) { object = contents; });
}

template <class Handle, class... F>
void destroy(const Handle* handle, const char* name, F... finish) {
  require(destroy_object(handle, finish...), kBadParameter, name, kNotLive);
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
// Fails unless this thread is in the context that loaded it.
std::shared_ptr<Model> find_model_to_run(uint32_t id);

}  // namespace cann::model
