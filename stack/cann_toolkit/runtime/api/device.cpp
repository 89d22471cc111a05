// Devices and their contexts.
#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::runtime;

namespace {

aclError check_option(const char* who, int opt) {
  if (opt == ACL_OPT_DETERMINISTIC || opt == ACL_OPT_ENABLE_DEBUG_KERNEL) return ACL_SUCCESS;
  return report(ACL_ERROR_INVALID_PARAM, who, "opt ", opt, " is not an aclSysParamOpt");
}

}  // namespace

aclError aclrtSetDevice(int32_t deviceId) {
  if (const aclError status = check_device(__func__, deviceId)) return status;
  acquire_device(deviceId);
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId) {
  if (const aclError status = check_device(__func__, deviceId)) return status;
  return release_device(__func__, deviceId, /*by_force=*/false);
}

aclError aclrtResetDeviceForce(int32_t deviceId) {
  if (const aclError status = check_device(__func__, deviceId)) return status;
  return release_device(__func__, deviceId, /*by_force=*/true);
}

aclError aclrtGetDevice(int32_t* deviceId) {
  RETURN_IF_NULL(deviceId);
  CONTEXT_OR_RETURN(context);
  *deviceId = context->device;
  return ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  RETURN_IF_NULL(count);
  const auto visible = device_count();
  if (!visible) return ACL_ERROR_INVALID_PARAM;
  *count = *visible;
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice() {
  RETURN_IF_NO_CONTEXT();
  return or_deferred_error(wait_for_context(__func__, current_context_handle()));
}

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
  RETURN_IF_NULL(runMode);
  *runMode = ACL_HOST;
  return ACL_SUCCESS;
}

const char* aclrtGetSocName() { return softNpuGetSocName(); }

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  RETURN_IF_NULL(context);
  if (const aclError status = check_device(__func__, deviceId)) return status;
  set_current_context(*context = create_context(deviceId));
  return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
  FIND_OR_RETURN(Context, found, context);
  if (found->is_default) {
    return report(ACL_ERROR_RT_PARAM_INVALID, __func__, "context is a device's default context");
  }
  return destroy_context(__func__, context);
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  RETURN_IF_INVALID(Context, context);
  set_current_context(context);
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  RETURN_IF_NULL(context);
  RETURN_IF_NO_CONTEXT();
  *context = current_context_handle();
  return ACL_SUCCESS;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value) {
  if (const aclError status = check_option(__func__, opt)) return status;
  if (value != 0 && value != 1) {
    return report(ACL_ERROR_RT_PARAM_INVALID, __func__, "value is ", value, ", not 0 or 1");
  }
  CONTEXT_OR_RETURN(context);
  context->options[opt].store(value, std::memory_order_relaxed);
  return ACL_SUCCESS;
}

aclError aclrtCtxGetSysParamOpt(aclSysParamOpt opt, int64_t* value) {
  if (const aclError status = check_option(__func__, opt)) return status;
  RETURN_IF_NULL(value);
  CONTEXT_OR_RETURN(context);
  const int64_t stored = context->options[opt];
  if (stored == Context::kUnset) {
    return report(ACL_ERROR_RT_SYSPARAMOPT_NOT_SET, __func__, "opt has not been set");
  }
  *value = stored;
  return ACL_SUCCESS;
}
