// Checks that many runtime functions share. Each returns from the calling function.
#pragma once

#include "acl/acl.h"
#include "common/status.h"
#include "runtime/core/state.h"

#define RETURN_IF_NULL(pointer) \
  if ((pointer) == nullptr)     \
  return cann::report(ACL_ERROR_INVALID_PARAM, __func__, #pointer " is null")

#define RETURN_IF_NO_CONTEXT()                             \
  if (cann::runtime::current_context() == nullptr)         \
  return cann::report(ACL_ERROR_RT_CONTEXT_NULL, __func__, \
                      "this thread has no context; call aclrtSetDevice first")

#define RETURN_IF_STALE(Type, handle)                              \
  if (cann::runtime::find<cann::runtime::Type>(handle) == nullptr) \
  return cann::report(ACL_ERROR_RT_PARAM_INVALID, __func__, #handle " was destroyed")

#define RETURN_IF_INVALID(Type, handle) \
  RETURN_IF_NULL(handle);               \
  RETURN_IF_STALE(Type, handle)

#define RETURN_IF_INVALID_STREAM(stream) \
  if ((stream) != nullptr) {             \
    RETURN_IF_STALE(Stream, stream);     \
  }
