// How an operator supports aclSetTensorAddr and its kin. It is in libnnopbase.so.
#ifndef SOFT_NPU_REBINDING_H_
#define SOFT_NPU_REBINDING_H_

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

// The tensors that an index counts.
typedef enum { SOFT_NPU_INPUTS, SOFT_NPU_OUTPUTS, SOFT_NPU_ALL_TENSORS } softNpuTensorRole;

typedef struct {
  void* state;
  // Plans the same call again, with one tensor at another address.
  aclnnStatus (*rebind)(void* state, softNpuTensorRole role, size_t index, void* address,
                        aclOpExecutor** executor);
  void (*destroy)(void* state);
} softNpuRebinder;

// For a new executor, which takes over the state.
ACL_FUNC_VISIBILITY void softNpuAllowRebinding(aclOpExecutor* executor,
                                               const softNpuRebinder* rebinder);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_REBINDING_H_
