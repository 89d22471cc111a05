// Executors: what an operator's first phase hands to its second.
#include <memory>

#include "aclnn/aclnn_base.h"
#include "descriptors/handles.h"
#include "runtime/core/state.h"
#include "runtime/order/calls.h"
#include "soft_npu/rebinding.h"
#include "soft_npu/submit.h"

using namespace cann;

namespace {

// A plan and its state. It is shared, as submitted work may outlive its executor.
struct OwnedPlan : softNpuPlan {
  explicit OwnedPlan(const softNpuPlan& plan) : softNpuPlan(plan) {}
  OwnedPlan(const OwnedPlan&) = delete;
  ~OwnedPlan() {
    destroy(state);
    if (rebinder.destroy) rebinder.destroy(rebinder.state);
  }

  const char* name = "an operator";
  softNpuRangeLister reads = nullptr, writes = nullptr;
  softNpuRebinder rebinder{};
};

}  // namespace

template <>
struct cann::Object<aclOpExecutor> {
  static constexpr HandleKind kKind = HandleKind::kExecutor;
  std::shared_ptr<OwnedPlan> plan;
  bool repeatable;
};

namespace {

using Executor = Object<aclOpExecutor>;
constexpr char kLaunching[] = "launching an operator";

aclnnStatus launch(std::shared_ptr<OwnedPlan> owner, void* workspace, uint64_t size,
                   aclrtStream stream) {
  const OwnedPlan& plan = *owner;
  if (stream != nullptr && runtime::find<runtime::Stream>(stream) == nullptr) {
    return report(ACLNN_ERR_RUNTIME_ERROR, kLaunching, "stream was destroyed");
  }
  if (const aclError status = runtime::check_stream(kLaunching, stream)) return status;
  if (plan.workspaceSize > 0 && workspace == nullptr) {
    return report(ACLNN_ERR_PARAM_NULLPTR, kLaunching, "workspace is null, but ",
                  plan.workspaceSize, " bytes are needed");
  }
  if (size < plan.workspaceSize) {
    return report(ACLNN_ERR_PARAM_INVALID, kLaunching, "workspaceSize is ", size, ", but ",
                  plan.workspaceSize, " bytes are needed");
  }
  if (const char* fault = runtime::fault_of_range(workspace, plan.workspaceSize)) {
    return report(ACLNN_ERR_PARAM_INVALID, kLaunching, "workspace ", fault, ": ",
                  plan.workspaceSize, " bytes are needed");
  }
  const auto reads = [&plan](Ranges ranges) {
    if (plan.reads) plan.reads(plan.state, ranges.visit, ranges.context);
  };
  const auto writes = [&plan, workspace](Ranges ranges) {
    if (plan.writes) plan.writes(plan.state, ranges.visit, ranges.context);
    ranges.add("workspace", workspace, plan.workspaceSize);
  };
  return submit(stream, plan.name, reads, writes, [owner = std::move(owner), workspace] {
    return owner->run(owner->state, workspace);
  });
}

// The executor gets a new plan, so work that a graph has kept goes on with the old addresses.
aclnnStatus rebind(const char* who, aclOpExecutor* executor, softNpuTensorRole role, size_t index,
                   aclTensor* tensor, void* address) {
  Executor* found = find_object(executor);
  if (found == nullptr) return report_handle(who, "executor", executor);
  softNpuTensorInfo info;
  if (!softNpuReadTensor(tensor, &info)) return report_handle(who, "tensor", tensor);
  if (address == nullptr) return report(ACLNN_ERR_PARAM_NULLPTR, who, "addr is null");
  if (!found->repeatable) {
    return report(ACLNN_ERR_PARAM_INVALID, who,
                  "executor is not repeatable; call aclSetAclOpExecutorRepeatable first");
  }
  const softNpuRebinder& rebinder = found->plan->rebinder;
  if (rebinder.rebind == nullptr) {
    return report(ACLNN_ERR_PARAM_INVALID, who, "the executor of ", found->plan->name,
                  " cannot change its addresses; call its first phase again");
  }
  aclOpExecutor* fresh;
  if (const aclnnStatus status = rebinder.rebind(rebinder.state, role, index, address, &fresh))
    return status;
  destroy_object(fresh, [&](Executor& made) { found->plan = std::move(made.plan); });
  return aclSetRawTensorAddr(tensor, address);
}

}  // namespace

aclOpExecutor* softNpuCreateExecutor(uint32_t abiVersion, const softNpuPlan* plan) {
  if (abiVersion != SOFT_NPU_ABI_VERSION) {
    plan->destroy(plan->state);
    return refuse("the kernel library", "it was built for ABI version ", abiVersion,
                  ", but the toolkit has ", SOFT_NPU_ABI_VERSION, "; rebuild it");
  }
  auto owner = std::make_shared<OwnedPlan>(*plan);
  return create_object<aclOpExecutor>(
      [&](Executor& executor) { executor = {std::move(owner), false}; });
}

void softNpuDescribeExecutor(aclOpExecutor* executor, const char* name, softNpuRangeLister reads,
                             softNpuRangeLister writes) {
  const Executor* found = find_object(executor);
  if (found == nullptr) return;
  found->plan->name = name;
  found->plan->reads = reads;
  found->plan->writes = writes;
}

aclnnStatus softNpuLaunch(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                          aclrtStream stream) {
  const Executor* found = find_object(executor);
  if (found && found->repeatable) return launch(found->plan, workspace, workspaceSize, stream);
  aclnnStatus status = ACLNN_SUCCESS;
  const bool was_live = destroy_object(executor, [&](Executor& once) {
    status = launch(std::move(once.plan), workspace, workspaceSize, stream);
  });
  return was_live ? status : report_handle(kLaunching, "executor", executor);
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  Executor* found = find_object(executor);
  if (found == nullptr) return report_handle(__func__, "executor", executor);
  found->repeatable = true;
  return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return destroy_handle(__func__, executor, [](Executor& dying) { dying.plan.reset(); });
}

void softNpuAllowRebinding(aclOpExecutor* executor, const softNpuRebinder* rebinder) {
  find_object(executor)->plan->rebinder = *rebinder;
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,
                                  void* addr) {
  return rebind(__func__, executor, SOFT_NPU_INPUTS, index, tensor, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,
                                   void* addr) {
  return rebind(__func__, executor, SOFT_NPU_OUTPUTS, index, tensor, addr);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
  return rebind(__func__, executor, SOFT_NPU_ALL_TENSORS, index, tensor, addr);
}

aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }

aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }
