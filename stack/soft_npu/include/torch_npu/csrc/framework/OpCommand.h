// Runs a function that launches work. A card queues the function for another thread; here it runs
// at once, and what it launches goes to the stream that it names.
#pragma once

#include <functional>
#include <string>

#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace at_npu::native {

// Returns 0, or a status of ACL.
using PROC_FUNC = std::function<int()>;

class OpCommand {
 public:
  static void RunOpApi(const std::string& name, const PROC_FUNC& launch, bool sync = false) {
    const c10_npu::NPUStream stream = c10_npu::getCurrentNPUStream();
    const int status = launch();
    TORCH_CHECK(status == ACL_SUCCESS, name, " returned ", status, ": ",
                c10_npu::c10_npu_get_error_message());
    if (sync) stream.synchronize();
  }

  static void RunOpApiV2(const std::string& name, const PROC_FUNC& launch, bool sync = false) {
    RunOpApi(name, launch, sync);
  }

  OpCommand& Name(const std::string& name) {
    name_ = name;
    return *this;
  }

  OpCommand& SetCustomHandler(PROC_FUNC launch) {
    launch_ = std::move(launch);
    return *this;
  }

  OpCommand& Sync() {
    sync_ = true;
    return *this;
  }

  void Run() {
    TORCH_CHECK(launch_, "OpCommand: ", name_, " has no SetCustomHandler. The software NPU does ",
                "not compile single operators by name: call its aclnn function");
    RunOpApi(name_, launch_, sync_);
  }

 private:
  std::string name_;
  PROC_FUNC launch_;
  bool sync_ = false;
};

}  // namespace at_npu::native
