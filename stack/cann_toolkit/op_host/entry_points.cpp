// The C interface of soft_npu/ascendc_operator.h.
#include <dlfcn.h>

#include <atomic>

#include "common/status.h"
#include "op_host/operator.h"
#include "runtime/core/state.h"

using namespace softnpu::host;

namespace {

std::atomic<softNpuOperatorFinder> finder{nullptr};

}  // namespace

softNpuOperator* softNpuLoadOperator(const char* library, const char* folderName,
                                     const char* family, softNpuKernelBuilder builder) {
  softNpuOperator* op = nullptr;
  cann::guarded(folderName, [&] {
    op = new softNpuOperator(signature_of(load_host_library(library), folderName, family), builder);
  });
  return op;
}

const char* softNpuDescribeOperator(const softNpuOperator* op) { return op->description(); }

aclnnStatus softNpuDescribeHostLibrary(const char* library, const char* folderName,
                                       const char** text) {
  thread_local std::string description;
  const aclnnStatus status = cann::guarded(folderName, [&] {
    description = describe(signature_of(load_host_library(library), folderName, nullptr));
  });
  *text = status == ACLNN_SUCCESS ? description.c_str() : cann::runtime::take_error();
  return status;
}

const char* softNpuInferOperator(softNpuOperator* op, const softNpuArgument* arguments,
                                 size_t count) {
  thread_local std::string outputs;
  const aclnnStatus status =
      cann::guarded(op->name(), [&] { outputs = op->infer(arguments, count); });
  return status == ACLNN_SUCCESS ? outputs.c_str() : nullptr;
}

aclnnStatus softNpuPlanOperator(softNpuOperator* op, const softNpuArgument* arguments, size_t count,
                                uint64_t* workspaceSize, aclOpExecutor** executor) {
  return cann::plan_operator(op->name(), workspaceSize, executor,
                             [&](cann::Plan& plan) { op->plan(arguments, count, plan); });
}

void softNpuSetOperatorFinder(softNpuOperatorFinder function) { finder = function; }

aclnnStatus softNpuPlanPackagedOperator(const char* folder, const softNpuArgument* arguments,
                                        size_t count, uint64_t* workspaceSize,
                                        aclOpExecutor** executor) {
  const softNpuOperatorFinder find = finder;
  Dl_info holder;
  if (find == nullptr || dladdr(folder, &holder) == 0) {
    return cann::report(ACLNN_ERR_INNER, folder,
                        "an Ascend C operator is compiled at first use, so it can be called only "
                        "through cann_ops_nn in Python");
  }
  const std::string library = holder.dli_fname;
  softNpuOperator* op = find((library.substr(0, library.rfind('/') + 1) + folder).c_str());
  return op ? softNpuPlanOperator(op, arguments, count, workspaceSize, executor) : ACLNN_ERR_INNER;
}
