// What the runtime offers to a framework that has streams and an allocator of its own, as PyTorch
// does. A card has none of it. All is in libsoft_npu_core.so, and needs no context on the thread.
#ifndef SOFT_NPU_STREAMS_H_
#define SOFT_NPU_STREAMS_H_

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

// As aclrtSetDevice for a device that exists, but however often it is called it adds one reference,
// which no aclrtResetDevice takes away.
ACL_FUNC_VISIBILITY void softNpuHoldDevice(int32_t device);

// This decides which wait a report suggests.
typedef enum {
  SOFT_NPU_C_STREAM = 0,
  SOFT_NPU_TORCH_STREAM = 1,
  SOFT_NPU_HCCL_STREAM = 2,
} softNpuStreamKind;

// `name` is what messages call the stream. A default stream cannot be captured.
ACL_FUNC_VISIBILITY void softNpuDescribeStream(aclrtStream stream, const char* name,
                                               softNpuStreamKind kind, bool isDefault);

// aclrtSynchronizeStream, with `who` in its messages.
ACL_FUNC_VISIBILITY aclError softNpuWaitOnHost(const char* who, aclrtStream stream);
// What `awaited` holds now comes before the later work of `waiting`.
ACL_FUNC_VISIBILITY aclError softNpuWaitOnStream(const char* who, aclrtStream waiting,
                                                 aclrtStream awaited);

// Whether work for the stream would be kept for later: it is capturing, updating a task group, or
// held up by an external event.
ACL_FUNC_VISIBILITY bool softNpuStreamDefersWork(aclrtStream stream);
ACL_FUNC_VISIBILITY bool softNpuAnyStreamDefersWork(void);
// The graph or task group that the stream's work goes into, or null.
ACL_FUNC_VISIBILITY void* softNpuGetRecipient(aclrtStream stream);
// Whether any stream is held up. Its work has yet to run, and needs its memory until then.
ACL_FUNC_VISIBILITY bool softNpuHasBacklog(void);

// Only tracked memory is checked for missing waits. A block with an `owner` is a caching
// allocator's: once it is freed, that stream's next block of its size counts as the same memory.
ACL_FUNC_VISIBILITY void softNpuTrackMemory(const void* start, size_t size, bool isPinned,
                                            aclrtStream owner);
// Call it before the memory is freed. It ignores memory that is not tracked.
ACL_FUNC_VISIBILITY void softNpuUntrackMemory(const void* start);
// The block's reuse will wait for what the stream holds when it is freed.
ACL_FUNC_VISIBILITY void softNpuRecordStream(const void* address, aclrtStream stream);

// Finding the line of Python that makes a call may take the GIL. While `scope()` gives a thread the
// same number, and that is not negative, the runtime finds the line only once.
typedef int (*softNpuLineScope)(void);
ACL_FUNC_VISIBILITY void softNpuSetLineScope(softNpuLineScope scope);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_STREAMS_H_
