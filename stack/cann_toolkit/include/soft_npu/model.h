// What the model executor offers beyond acl/acl_mdl.h. A card has none of it. All is in
// libascendcl.so.
#ifndef SOFT_NPU_MODEL_H_
#define SOFT_NPU_MODEL_H_

#include "acl/acl_mdl.h"

#ifdef __cplusplus
extern "C" {
#endif

// The name of each operator that a .om file may hold, in order; then null.
ACL_FUNC_VISIBILITY const char* softNpuModelOperator(uint32_t index);

// While a model's Loop runs, it calls this thread's check about ten times a second, and fails if
// that returns true. Null, the default, is no check.
typedef bool (*softNpuInterruptCheck)(void);
ACL_FUNC_VISIBILITY void softNpuSetInterruptCheck(softNpuInterruptCheck check);

// One call for all that a run takes, since each costs Python microseconds. It gives the buffers of
// `input` and then `output` an address and a size each, from `places`. Then it calls aclmdlExecute
// in `context`, under `check`. A thread that had a context gets it back.
ACL_FUNC_VISIBILITY aclError softNpuModelExecuteAt(uint32_t modelId, aclrtContext context,
                                                   aclmdlDataset* input, aclmdlDataset* output,
                                                   const uint64_t* places,
                                                   softNpuInterruptCheck check);

// Dense [batch, m, k] times [batch, k, n], in float32, float16 or bfloat16, on one of the two
// units.
ACL_FUNC_VISIBILITY aclError softNpuMatmul(aclrtStream stream, const void* a, const void* b,
                                           void* out, int64_t batch, int64_t m, int64_t n,
                                           int64_t k, aclDataType dtype, bool useCube);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_MODEL_H_
