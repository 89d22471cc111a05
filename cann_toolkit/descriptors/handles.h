// Checks on the handles of libnnopbase.
#pragma once

#include "common/handle_pool.h"
#include "common/status.h"
#include "soft_npu/operator.h"

namespace cann {

template <class T>
aclnnStatus check_handle(const char* who, const char* name, const T* handle) {
  if (handle == nullptr) return report(ACLNN_ERR_PARAM_NULLPTR, who, name, " is null");
  if (HandlePool<T>::is_live(handle)) return ACLNN_SUCCESS;
  return report(ACLNN_ERR_PARAM_INVALID, who, name, " was destroyed");
}

template <class T>
aclnnStatus destroy_handle(const char* who, const T* handle) {
  if (handle == nullptr || HandlePool<T>::release(handle)) return ACLNN_SUCCESS;
  return report(ACLNN_ERR_PARAM_INVALID, who, "the descriptor was destroyed already");
}

// For the functions that create a descriptor.
template <class... Parts>
std::nullptr_t refuse(const char* who, const Parts&... parts) {
  report(0, who, parts...);
  return nullptr;
}

}  // namespace cann
