// One piece of work for a stream, as the runtime sees it. soft_npu/submit.h makes these.
#ifndef SOFT_NPU_WORK_H_
#define SOFT_NPU_WORK_H_

#include "aclnn/acl_meta.h"

// Stands in the place of a stream for what the host does itself, such as aclrtMemcpy.
#define SOFT_NPU_HOST ((aclrtStream)(intptr_t)-1)

#ifdef __cplusplus
extern "C" {
#endif

// The memory of one argument. Views may interleave, so one with gaps also gives its layout.
typedef struct {
  const char* name;
  const void* start;  // The lowest address.
  size_t size;        // In bytes, gaps included.
  uint64_t rank;      // 0 if every byte is touched. The rest is then unused.
  size_t elementSize;
  const int64_t* dims;
  const int64_t* strides;  // In elements, and not negative.
} softNpuRange;

// The range is valid only during the call.
typedef void (*softNpuRangeVisitor)(void* context, const softNpuRange* range);
typedef void (*softNpuRangeLister)(void* state, softNpuRangeVisitor visit, void* context);

typedef struct {
  aclrtStream stream;  // Null is the default stream of this thread's context.
  const char* name;
  void* state;
  softNpuRangeLister reads;
  softNpuRangeLister writes;  // Results that the work allocates are listed once it has run.
  int32_t (*run)(void* state);
  // Gives a state that outlives the call, for work that must run later or many times. The runtime
  // passes that to `destroy` in the end. Both are null for work that can only run at once.
  void* (*keep)(void* state);
  void (*destroy)(void* kept);
  bool hasLastingNames;  // Its name and those of its ranges are never freed, so need no copy.
} softNpuWork;

// In libsoft_npu_core.so. Runs the work and checks it for missing waits, or keeps it for later.
// What running work submits is part of it, and just runs.
ACL_FUNC_VISIBILITY int32_t softNpuSubmit(const softNpuWork* work);

// In libnnopbase.so. Gives a new executor its name and its ranges. Each lister gets the state of
// the executor's plan. Without this call, an operator is submitted with only its workspace.
ACL_FUNC_VISIBILITY void softNpuDescribeExecutor(aclOpExecutor* executor, const char* name,
                                                 softNpuRangeLister reads,
                                                 softNpuRangeLister writes);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_WORK_H_
