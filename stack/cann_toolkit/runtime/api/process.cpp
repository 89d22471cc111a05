// Start-up, shut-down and errors.
#include "runtime/api/checks.h"
#include "runtime/api/configuration.h"
#include "soft_npu/hardware.h"

using namespace cann;
using namespace cann::runtime;

aclError aclInit(const char* configPath) {
  Configuration configuration;
  if (configPath != nullptr && *configPath != '\0') {
    if (const aclError status = read_configuration(configPath, configuration)) return status;
  }
  if (softNpuGetIsa() == SOFT_NPU_ISA_INVALID || softNpuGetChip() == nullptr) {
    return ACL_ERROR_INVALID_PARAM;
  }
  if (configuration.default_device >= 0) {
    if (const aclError status = check_device(__func__, configuration.default_device)) return status;
  }
  if (initialised().exchange(true)) {
    return report(ACL_ERROR_REPEAT_INITIALIZE, __func__, "it has been called already");
  }
  finalised() = false;
  set_default_device(configuration.default_device);
  return ACL_SUCCESS;
}

aclError aclFinalize() {
  if (finalised().exchange(true)) {
    return report(ACL_ERROR_REPEAT_FINALIZE, __func__, "it has been called already");
  }
  initialised() = false;
  set_default_device(-1);
  return ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() { return take_error(); }
