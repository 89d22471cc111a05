#include "aclnn/aclnn_base.h"
#include "descriptors/handles.h"
#include "runtime/core/state.h"

using namespace cann;

struct aclOpExecutor {
  softNpuPlan plan;
  bool repeatable;
};

namespace {

aclnnStatus run(const softNpuPlan& plan, void* workspace, uint64_t size, aclrtStream stream) {
  const char* const who = "launching an operator";
  if (stream != nullptr && runtime::find<runtime::Stream>(stream) == nullptr) {
    return report(ACLNN_ERR_RUNTIME_ERROR, who, "stream was destroyed");
  }
  if (plan.workspaceSize > 0 && workspace == nullptr) {
    return report(ACLNN_ERR_PARAM_NULLPTR, who, "workspace is null, but ", plan.workspaceSize,
                  " bytes are needed");
  }
  if (size < plan.workspaceSize) {
    return report(ACLNN_ERR_PARAM_INVALID, who, "workspaceSize is ", size, ", but ",
                  plan.workspaceSize, " bytes are needed");
  }
  return plan.run(plan.state, workspace);
}

}  // namespace

aclOpExecutor* softNpuCreateExecutor(uint32_t abiVersion, const softNpuPlan* plan) {
  if (abiVersion != SOFT_NPU_ABI_VERSION) {
    plan->destroy(plan->state);
    return refuse("the kernel library", "it was built for ABI version ", abiVersion,
                  ", but the toolkit has ", SOFT_NPU_ABI_VERSION, "; rebuild it");
  }
  aclOpExecutor* executor = HandlePool<aclOpExecutor>::acquire();
  *executor = {*plan, false};
  return executor;
}

aclnnStatus softNpuLaunch(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                          aclrtStream stream) {
  if (const aclnnStatus status = check_handle("launching an operator", "executor", executor)) {
    return status;
  }
  const aclnnStatus status = run(executor->plan, workspace, workspaceSize, stream);
  if (!executor->repeatable) aclDestroyAclOpExecutor(executor);
  return status;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  if (const aclnnStatus status = check_handle(__func__, "executor", executor)) return status;
  executor->repeatable = true;
  return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  if (executor == nullptr) return ACLNN_SUCCESS;
  const softNpuPlan plan = executor->plan;
  if (const aclnnStatus status = destroy_handle(__func__, executor)) return status;
  plan.destroy(plan.state);
  return ACLNN_SUCCESS;
}

aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }

aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }
