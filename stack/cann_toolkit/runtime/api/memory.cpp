// Allocation, copies and fills.
#include <algorithm>
#include <cstring>

#include "runtime/api/checks.h"
#include "soft_npu/memory.h"
#include "soft_npu/streams.h"

using namespace cann;
using namespace cann::runtime;

namespace {

aclError check_range(const char* who, const char* name, const void* start, size_t size) {
  if (start == nullptr) return report(ACL_ERROR_INVALID_PARAM, who, name, " is null");
  const char* fault = fault_of_range(start, size);
  return fault ? report(ACL_ERROR_RT_PARAM_INVALID, who, name, " ", fault) : ACL_SUCCESS;
}

aclError check_kind(const char* who, aclrtMemcpyKind kind) {
  if (static_cast<unsigned>(kind) <= ACL_MEMCPY_DEFAULT) return ACL_SUCCESS;
  return report(ACL_ERROR_INVALID_PARAM, who, "kind is not an aclrtMemcpyKind");
}

// For `height` rows of `width` bytes, which start `pitch` bytes apart.
aclError check_rows(const char* who, const char* name, const void* start, size_t pitch,
                    size_t width, size_t height) {
  if (width > pitch) {
    return report(ACL_ERROR_INVALID_PARAM, who, "width is ", width, ", but the pitch of ", name,
                  " is ", pitch);
  }
  if (height > PTRDIFF_MAX / pitch) {
    return report(ACL_ERROR_INVALID_PARAM, who, "the rows of ", name, " span too many bytes");
  }
  return check_range(who, name, start, (height - 1) * pitch + width);
}

auto rows_of(const char* name, const void* start, size_t pitch, size_t width, size_t height) {
  return [=](Ranges ranges) {
    for (size_t row = 0; row < height; ++row) {
      ranges.add(name, static_cast<const char*>(start) + row * pitch, width);
    }
  };
}

aclError submit_copy(aclrtStream stream, const char* who, void* dst, size_t capacity,
                     const void* src, size_t count, aclrtMemcpyKind kind) {
  if (const aclError status = check_kind(who, kind)) return status;
  if (count == 0) return ACL_SUCCESS;
  if (const aclError status = check_range(who, "dst", dst, count)) return status;
  if (const aclError status = check_range(who, "src", src, count)) return status;
  if (count > capacity) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "count is ", count, ", but destMax is ",
                  capacity);
  }
  return submit(stream, who, one_range("src", src, count), one_range("dst", dst, count), [=] {
    std::memmove(dst, src, count);
    return ACL_SUCCESS;
  });
}

aclError submit_fill(aclrtStream stream, const char* who, void* start, size_t capacity,
                     int32_t value, size_t count) {
  if (count == 0) return ACL_SUCCESS;
  if (const aclError status = check_range(who, "devPtr", start, count)) return status;
  if (count > capacity) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "count is ", count, ", but maxCount is ",
                  capacity);
  }
  return submit(stream, who, kNoRanges, one_range("devPtr", start, count), [=] {
    std::memset(start, value, count);
    return ACL_SUCCESS;
  });
}

// Host memory that is not pinned, which a stream cannot touch by itself.
bool has_pageable_side(const void* dst, const void* src, aclrtMemcpyKind kind) {
  if (kind == ACL_MEMCPY_HOST_TO_DEVICE) return !is_tracked(src);
  if (kind == ACL_MEMCPY_DEVICE_TO_HOST) return !is_tracked(dst);
  return kind == ACL_MEMCPY_DEFAULT && !(is_tracked(src) && is_tracked(dst));
}

}  // namespace

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
  CONTEXT_OR_RETURN(context);
  return allocate(__func__, context->device, size, devPtr);
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  RETURN_IF_NO_CONTEXT();
  return allocate(__func__, kHost, size, hostPtr);
}

aclError aclrtFree(void* devPtr) {
  RETURN_IF_NULL(devPtr);
  return release(__func__, devPtr, /*on_host=*/false);
}

aclError aclrtFreeHost(void* hostPtr) {
  RETURN_IF_NULL(hostPtr);
  return release(__func__, hostPtr, /*on_host=*/true);
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total) {
  RETURN_IF_NULL(free);
  RETURN_IF_NULL(total);
  if (static_cast<unsigned>(attr) > ACL_HBM_MEM_P2P_NORMAL) {
    return report(ACL_ERROR_INVALID_PARAM, __func__, "attr is not an aclrtMemAttr");
  }
  CONTEXT_OR_RETURN(context);
  *total = softNpuGetDeviceCapacity();
  if (*total == 0) return ACL_ERROR_INVALID_PARAM;  // A bad setting, which has been reported.
  *free = *total - std::min<size_t>(*total, allocated_bytes(context->device));
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind) {
  RETURN_IF_NO_CONTEXT();
  if (const aclError status = check_capture_mode(__func__)) return status;
  return submit_copy(SOFT_NPU_HOST, __func__, dst, destMax, src, count, kind);
}

aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind) {
  RETURN_IF_NO_CONTEXT();
  if (const aclError status = check_capture_mode(__func__)) return status;
  if (const aclError status = check_kind(__func__, kind)) return status;
  if (width == 0 || height == 0) return ACL_SUCCESS;
  if (const aclError status = check_rows(__func__, "dst", dst, dpitch, width, height))
    return status;
  if (const aclError status = check_rows(__func__, "src", src, spitch, width, height))
    return status;
  const auto copy = [=] {
    for (size_t row = 0; row < height; ++row) {
      std::memmove(static_cast<char*>(dst) + row * dpitch,
                   static_cast<const char*>(src) + row * spitch, width);
    }
    return ACL_SUCCESS;
  };
  return submit(SOFT_NPU_HOST, __func__, rows_of("src", src, spitch, width, height),
                rows_of("dst", dst, dpitch, width, height), copy);
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  if (kind == ACL_MEMCPY_HOST_TO_HOST) {
    return report(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                  "kind is ACL_MEMCPY_HOST_TO_HOST, which only aclrtMemcpy takes");
  }
  const bool is_pageable = count > 0 && has_pageable_side(dst, src, kind);
  if (is_pageable && softNpuGetRecipient(stream) != nullptr) {
    return report(ACL_ERROR_RT_PARAM_INVALID, __func__,
                  "a captured copy needs host memory from aclrtMallocHost, but this is pageable");
  }
  // A stream that is held up would keep the copy, and run it after the caller's memory has gone.
  if (is_pageable && softNpuStreamDefersWork(stream)) {
    if (const aclError status = softNpuWaitOnHost(__func__, stream)) return status;
  }
  if (const aclError status = submit_copy(stream, __func__, dst, destMax, src, count, kind)) {
    return status;
  }
  return is_pageable ? softNpuWaitOnHost(__func__, stream) : ACL_SUCCESS;
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  RETURN_IF_NO_CONTEXT();
  if (const aclError status = check_capture_mode(__func__)) return status;
  return submit_fill(SOFT_NPU_HOST, __func__, devPtr, maxCount, value, count);
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return submit_fill(stream, __func__, devPtr, maxCount, value, count);
}
