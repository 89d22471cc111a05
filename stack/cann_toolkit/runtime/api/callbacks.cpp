// Host functions that a stream calls.
#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::runtime;

aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return subscribe(__func__, threadId, stream);
}

aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return unsubscribe(__func__, threadId, stream);
}

aclError aclrtLaunchCallback(aclrtCallback fn, void* userData, aclrtCallbackBlockType blockType,
                             aclrtStream stream) {
  RETURN_IF_NULL(fn);
  if (static_cast<unsigned>(blockType) > ACL_CALLBACK_BLOCK) {
    return report(ACL_ERROR_INVALID_PARAM, __func__, "blockType is not an aclrtCallbackBlockType");
  }
  RETURN_IF_INVALID_STREAM(stream);
  return launch_callback(__func__, fn, userData, blockType == ACL_CALLBACK_BLOCK, stream);
}

aclError aclrtProcessReport(int32_t timeout) {
  RETURN_IF_BAD_TIMEOUT(timeout);
  return process_callback(__func__, timeout);
}
