#include <string>
#include <utility>

#include "runtime/core/state.h"
#include "soft_npu/host.h"

namespace {

thread_local std::string last_error;
thread_local bool unread = false;
thread_local aclError deferred_status = ACL_SUCCESS;
thread_local std::string deferred_message;

}  // namespace

const char* cann::runtime::take_error() {
  if (!unread) return nullptr;
  unread = false;
  return last_error.c_str();
}

void cann::runtime::defer_error(aclError status, const char* message) {
  if (deferred_status != ACL_SUCCESS) return;
  deferred_status = status;
  deferred_message = message;
}

aclError cann::runtime::or_deferred_error(aclError status) {
  if (deferred_status == ACL_SUCCESS) return status;
  softNpuSetError(deferred_message.c_str());
  return std::exchange(deferred_status, ACL_SUCCESS);
}

void softNpuSetError(const char* message) {
  last_error = message != nullptr ? message : "";
  unread = true;
}

uint32_t softNpuAbiVersion() { return SOFT_NPU_ABI_VERSION; }
