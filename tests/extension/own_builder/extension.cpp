// An extension as others write one, against torch_npu's C++ interface alone.
#include <torch/library.h>

#include "op_plugin/include/npu_cpp_extension.h"
#include "torch_npu/csrc/core/npu/NPUCachingAllocator.h"
#include "torch_npu/csrc/core/npu/NPUEvent.h"
#include "torch_npu/csrc/core/npu/NPUGuard.h"

using at_npu::native::OpCommand;
using at_npu::native::OpPreparation;

static at::Tensor halved(const at::Tensor& x) {
  return OpPreparation::apply_tensor_without_format(x, {x.size(0), x.size(1) / 2});
}

static at::Tensor by_macro(const at::Tensor& x) {
  const c10_npu::NPUGuard guard(x.device());
  at::Tensor out = halved(x);
  const int64_t dim = -1;
  EXEC_NPU_CMD_EXT(aclnnSwiGlu, x, dim, out);
  return out;
}

static at::Tensor by_phases(const at::Tensor& x) {
  using First = int (*)(aclTensor*, int64_t, aclTensor*, uint64_t*, aclOpExecutor**);
  using Second = int (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);
  const auto first = reinterpret_cast<First>(GetOpApiFuncAddr("aclnnSwiGluGetWorkspaceSize"));
  const auto second = reinterpret_cast<Second>(GetOpApiFuncAddr("aclnnSwiGlu"));
  at::Tensor out = halved(x);
  aclTensor* input = ConvertType(x);
  aclTensor* output = ConvertType(out);
  const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
  ApplyDeterministicConfig();
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  const int planned = first(input, -1, output, &bytes, &executor);
  const at::Tensor workspace = OpPreparation::unsafe_empty_workspace(bytes);
  OpCommand command;
  command.Name("aclnnSwiGlu").SetCustomHandler([&] {
    const int status = planned ? planned : second(workspace.data_ptr(), bytes, executor, stream);
    Release(input);
    Release(output);
    return status;
  });
  command.Run();
  return out;
}

static at::Tensor copy_on_a_side_stream(const at::Tensor& x, bool wait) {
  const c10_npu::NPUStream own = c10_npu::getCurrentNPUStream();
  const c10_npu::NPUStream side = c10_npu::getStreamFromPool();
  at::Tensor out = OpPreparation::apply_tensor_without_format(x);
  c10_npu::NPUEvent ready, done;
  ready.record();
  if (wait) ready.block(side);
  {
    const c10_npu::NPUStreamGuard guard(side);
    const aclrtStream stream = c10_npu::getCurrentNPUStream();
    OpCommand::RunOpApi("copy", [&] {
      return aclrtMemcpyAsync(out.data_ptr(), out.nbytes(), x.data_ptr(), x.nbytes(),
                              ACL_MEMCPY_DEVICE_TO_DEVICE, stream);
    });
    c10_npu::NPUCachingAllocator::recordStream(x.storage().data_ptr(), side);
    done.record();
  }
  TORCH_CHECK(side != own && c10_npu::getCurrentNPUStream() == own);
  done.block(own);
  return out;
}

TORCH_LIBRARY(own_builder, library) {
  library.def("by_macro", by_macro);
  library.def("by_phases", by_phases);
  library.def("copy_on_a_side_stream", copy_on_a_side_stream);
  library.def("allows_hf32", at_npu::native::env::IsAllowMatmulHF32);
}
