// The switch for the checks that rest on our reading of a card. It is in libsoft_npu_core.so.
#ifndef SOFT_NPU_CHECKS_H_
#define SOFT_NPU_CHECKS_H_

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

// False if SOFT_NPU_CHECKS was 0 when this was first asked. It is cheap enough for every call.
ACL_FUNC_VISIBILITY bool softNpuChecksAreOn(void);
// Overrides the variable, so that one process can compare the two settings.
ACL_FUNC_VISIBILITY void softNpuSetChecks(bool on);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_CHECKS_H_
