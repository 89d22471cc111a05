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

aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion) {
  RETURN_IF_NULL(majorVersion);
  RETURN_IF_NULL(minorVersion);
  RETURN_IF_NULL(patchVersion);
  *majorVersion = ACL_MAJOR_VERSION;
  *minorVersion = ACL_MINOR_VERSION;
  *patchVersion = ACL_PATCH_VERSION;
  return ACL_SUCCESS;
}

// A card writes to a log file, and never to the program's own output. There is no such file here.
void aclAppLog(aclLogLevel, const char*, const char*, uint32_t, const char*, ...) {}

const char* aclGetRecentErrMsg() { return take_error(); }
