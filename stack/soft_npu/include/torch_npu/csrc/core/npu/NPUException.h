// Turns ACL's statuses into exceptions, and names the kinds of error.
#pragma once

#include <c10/util/Exception.h>

#include "torch_npu/csrc/core/npu/NPUMacros.h"
#include "torch_npu/csrc/core/npu/npu_log.h"

enum class ErrCode {
  SUC = 0,
  PARAM = 1,
  TYPE = 2,
  VALUE = 3,
  PTR = 4,
  INTERNAL = 5,
  MEMORY = 6,
  NOT_SUPPORT = 7,
  NOT_FOUND = 8,
  UNAVAIL = 9,
  SYSCALL = 10,
  TIMEOUT = 11,
  PERMISSION = 12,
  ACL = 100,
  HCCL = 200,
  GE = 300,
};

namespace c10_npu {

inline const char* c10_npu_get_error_message() {
  const char* message = aclGetRecentErrMsg();
  return message != nullptr ? message : "";
}

}  // namespace c10_npu

// Each is the last argument of a TORCH_CHECK.
#define PTA_ERROR(code) ::c10::str(" (PTA error ", static_cast<int>(code), ")")
#define OPS_ERROR(code) ::c10::str(" (OPS error ", static_cast<int>(code), ")")
#define DIST_ERROR(code) ::c10::str(" (DIST error ", static_cast<int>(code), ")")

#define NPU_CHECK_ERROR(call, ...)                                                           \
  do {                                                                                       \
    const auto npu_check_status = (call);                                                    \
    TORCH_CHECK(npu_check_status == ACL_SUCCESS, #call " returned ", npu_check_status, ": ", \
                ::c10_npu::c10_npu_get_error_message());                                     \
  } while (false)
