// Checks that many runtime functions share. Each returns from the calling function.
#pragma once

#include "acl/acl.h"
#include "common/status.h"
#include "runtime/core/state.h"
#include "runtime/order/calls.h"
#include "soft_npu/submit.h"

#define RETURN_IF_NULL(pointer) \
  if ((pointer) == nullptr)     \
  return cann::report(ACL_ERROR_INVALID_PARAM, __func__, #pointer " is null")

// Declares `object`: this thread's context. It is looked up once, as another thread may destroy it.
#define CONTEXT_OR_RETURN(object)                        \
  auto* const object = cann::runtime::current_context(); \
  if (object == nullptr) return cann::runtime::report_no_context(__func__)

#define RETURN_IF_NO_CONTEXT() CONTEXT_OR_RETURN(any_context)

#define RETURN_IF_BAD_TIMEOUT(milliseconds)                                                  \
  if ((milliseconds) < -1)                                                                   \
  return cann::report(ACL_ERROR_INVALID_PARAM, __func__, #milliseconds " is ", milliseconds, \
                      ", but must be milliseconds, or -1 for no limit")

#define RETURN_AS_STALE(handle) \
  return cann::report(ACL_ERROR_RT_PARAM_INVALID, __func__, #handle " was destroyed, or never made")

// Declares `object`: what the handle stands for.
#define FIND_OR_RETURN(Type, object, handle)                             \
  RETURN_IF_NULL(handle);                                                \
  auto* const object = cann::runtime::find<cann::runtime::Type>(handle); \
  if (object == nullptr) RETURN_AS_STALE(handle)

#define RETURN_IF_INVALID(Type, handle) FIND_OR_RETURN(Type, found_##handle, handle)

// For a call that gives the stream work, which it must do in the stream's own context.
#define RETURN_IF_INVALID_STREAM(stream) \
  if (const aclError fault = cann::runtime::check_stream(__func__, stream)) return fault
