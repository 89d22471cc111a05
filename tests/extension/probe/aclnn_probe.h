// An operator that fails, with a description of the arguments that it got as its message.
#pragma once

#include "aclnn/aclnn_base.h"

extern "C" {
aclnnStatus aclnnProbeGetWorkspaceSize(const aclTensor* tensor, const aclTensor* optional,
                                       const aclTensorList* list, const aclScalar* scalar,
                                       const aclIntArray* integers, const aclBoolArray* flags,
                                       char* text, aclDataType dtype, float number,
                                       uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnProbe(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                       aclrtStream stream);
}
