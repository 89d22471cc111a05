// Runs an Ascend C kernel that was built against ascendc/kernel_operator.h. All is in
// libsoft_npu_ascendc.so.
#ifndef SOFT_NPU_KERNEL_LAUNCH_H_
#define SOFT_NPU_KERNEL_LAUNCH_H_

#include "acl/acl_base.h"

// The version of this header and of ascendc/engine/. A kernel built with another is refused.
#define SOFT_NPU_ASCENDC_ABI_VERSION 1

// A card gives this status when a vector core faults.
#define SOFT_NPU_KERNEL_FAILED 507035

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  SOFT_NPU_KERNEL_INPUT = 0,
  SOFT_NPU_KERNEL_OUTPUT = 1,     // It may be read too.
  SOFT_NPU_KERNEL_WORKSPACE = 2,  // Undefined values may be left there.
  SOFT_NPU_KERNEL_POINTER = 3,    // Only `start` is known. The engine looks for its allocation.
} softNpuKernelMemoryUse;

// A piece of global memory that the kernel may touch.
typedef struct {
  const char* name;
  void* start;
  size_t size;
  softNpuKernelMemoryUse use;
} softNpuKernelMemory;

typedef struct {
  uint32_t abiVersion;
  const char* name;
  uint32_t blocks;
  int32_t arch;   // __NPU_ARCH__
  bool autoSync;  // --cce-auto-sync
  uint64_t tilingKey;
  // Each core calls this, with a copy of the bytes at `arguments`.
  void (*entry)(void* arguments);
  const void* arguments;
  size_t argumentsSize;
  const softNpuKernelMemory* memory;
  size_t memoryCount;
} softNpuKernelLaunch;

// Submits the kernel to the stream, and keeps no pointer into `launch`. If the checker finds an
// error, the status is SOFT_NPU_KERNEL_FAILED and aclGetRecentErrMsg() lists the errors. Warnings
// go to stderr, each once in a process.
ACL_FUNC_VISIBILITY aclError softNpuLaunchKernel(const softNpuKernelLaunch* launch,
                                                 aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_KERNEL_LAUNCH_H_
