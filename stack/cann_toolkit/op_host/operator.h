// One operator on one family of chips.
#pragma once

#include <mutex>

#include "op_host/arguments.h"
#include "opdev/plan.h"

// It may be used from any thread. The author's functions run one at a time, since they may keep
// state in statics.
struct softNpuOperator {
 public:
  softNpuOperator(softnpu::host::Signature signature, softNpuKernelBuilder builder);

  const char* name() const { return signature_.type.c_str(); }
  const char* description() const { return description_.c_str(); }
  // The JSON of softNpuInferOperator.
  std::string infer(const softNpuArgument* arguments, size_t count);
  void plan(const softNpuArgument* arguments, size_t count, cann::Plan& plan);

 private:
  void tile(const softnpu::host::Arguments& arguments, softnpu::host::Tiling& tiling);
  const void* compile_info(gert::ComputeNodeInfo& node, fe::PlatFormInfos& platform);
  softNpuOperatorKernel kernel_for(uint64_t key, size_t column);

  const softnpu::host::Signature signature_;
  const std::string description_;
  const softNpuKernelBuilder builder_;
  std::mutex mutex_;
  std::map<std::string, void*> compile_infos_;  // By chip, since a family's differ in their cores.
  std::map<std::pair<uint64_t, size_t>, softNpuOperatorKernel> kernels_;
};
