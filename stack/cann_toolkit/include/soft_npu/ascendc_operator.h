// Runs an operator that is written in Ascend C: checks its arguments against its OpDef, calls its
// tiling, and launches its kernel. Both load_operator and a generated aclnn function come here.
// All is in libsoft_npu_op_host.so. After a failure, aclGetRecentErrMsg() says why.
#ifndef SOFT_NPU_ASCENDC_OPERATOR_H_
#define SOFT_NPU_ASCENDC_OPERATOR_H_

#include "aclnn/acl_meta.h"
#include "soft_npu/kernel_launch.h"

#ifdef __cplusplus
extern "C" {
#endif

// One operator on one family of chips. It lasts as long as the process.
typedef struct softNpuOperator softNpuOperator;

typedef struct {
  const char* name;
  uint32_t blocks;
  void* const* addresses;  // The kernel's arguments.
  size_t addressCount;
  const softNpuKernelMemory* memory;
  size_t memoryCount;
} softNpuOperatorLaunch;

// A kernel, built for one tiling key and one column of types.
typedef aclError (*softNpuOperatorKernel)(const softNpuOperatorLaunch* launch);
// Gives that kernel, or null after softNpuSetError. It is asked once for each.
typedef softNpuOperatorKernel (*softNpuKernelBuilder)(uint64_t tilingKey, uint32_t column);

// Loads a library that was built from op_host/. If it defines several operators, the one that the
// folder is named after is taken. `family` is a softNpuChip's name. Null on failure.
ACL_FUNC_VISIBILITY softNpuOperator* softNpuLoadOperator(const char* library,
                                                         const char* folderName, const char* family,
                                                         softNpuKernelBuilder builder);

// The definition as JSON, which cann_ascendc/_operators/definition.py reads.
ACL_FUNC_VISIBILITY const char* softNpuDescribeOperator(const softNpuOperator* op);

// The same for a build, which has no chip and no runtime. After a failure, `text` says why. It is
// valid until this thread's next call.
ACL_FUNC_VISIBILITY aclnnStatus softNpuDescribeHostLibrary(const char* library,
                                                           const char* folderName,
                                                           const char** text);

typedef enum {
  SOFT_NPU_ARGUMENT_TENSOR = 0,
  SOFT_NPU_ARGUMENT_TENSOR_LIST = 1,
  SOFT_NPU_ARGUMENT_HOST_TENSOR = 2,  // A dense aclTensor in host memory, which is copied at once.
  SOFT_NPU_ARGUMENT_SCALAR = 3,
  SOFT_NPU_ARGUMENT_INT_ARRAY = 4,
  SOFT_NPU_ARGUMENT_FLOAT_ARRAY = 5,
  SOFT_NPU_ARGUMENT_BOOL_ARRAY = 6,
  SOFT_NPU_ARGUMENT_INT = 7,    // int64_t
  SOFT_NPU_ARGUMENT_FLOAT = 8,  // double
  SOFT_NPU_ARGUMENT_BOOL = 9,
  SOFT_NPU_ARGUMENT_STRING = 10,
} softNpuArgumentKind;

typedef struct {
  softNpuArgumentKind kind;
  // The descriptor, or the address of the number or text. Null leaves the argument out.
  const void* value;
} softNpuArgument;

// Takes the inputs, then the attributes. Gives JSON that is valid until this thread's next call:
// for each output, a list of [aclDataType, shape]. No device memory is read. Null on failure.
ACL_FUNC_VISIBILITY const char* softNpuInferOperator(softNpuOperator* op,
                                                     const softNpuArgument* arguments,
                                                     size_t count);

// The first phase; softNpuLaunch is the second. Takes the inputs, the attributes and the outputs.
ACL_FUNC_VISIBILITY aclnnStatus softNpuPlanOperator(softNpuOperator* op,
                                                    const softNpuArgument* arguments, size_t count,
                                                    uint64_t* workspaceSize,
                                                    aclOpExecutor** executor);

// Gives the operator of a folder for the current chip, or null after softNpuSetError.
typedef softNpuOperator* (*softNpuOperatorFinder)(const char* folder);
ACL_FUNC_VISIBILITY void softNpuSetOperatorFinder(softNpuOperatorFinder finder);

// The first phase of a generated aclnn function. `folder` is relative to the library that holds
// that string.
ACL_FUNC_VISIBILITY aclnnStatus softNpuPlanPackagedOperator(const char* folder,
                                                            const softNpuArgument* arguments,
                                                            size_t count, uint64_t* workspaceSize,
                                                            aclOpExecutor** executor);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_ASCENDC_OPERATOR_H_
