// ACLNN_CMD, and the helpers that go with it.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch_npu/csrc/core/npu/DeviceUtils.h>
#include <torch_npu/csrc/core/npu/NPUFormat.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>

#include "acl/acl.h"
#include "cann_ops_nn/command.h"
#include "cann_ops_nn/dtypes.h"

// Runs both phases of `api` on the first tensor's device and its current stream. The symbols are
// found by name, but if a header declares them, the arguments must have the declared types.
#define ACLNN_CMD(api, ...)                                                            \
  do {                                                                                 \
    static ::cann_ops_nn::Symbols aclnn_cmd_symbols(#api, #__VA_ARGS__);               \
    ::cann_ops_nn::run_command(aclnn_cmd_symbols, CANN_OPS_NN_PROBE(api),              \
                               CANN_OPS_NN_PROBE(api##GetWorkspaceSize), __VA_ARGS__); \
  } while (false)

#define EXEC_NPU_CMD_EXT ACLNN_CMD

// The address of an operator library's symbol, or null.
inline void* GetOpApiFuncAddr(const char* name) { return cann_ops_nn::find_symbol(name); }

namespace op_infer {

constexpr int SIZE = 8;

inline c10::SmallVector<int64_t, SIZE> array_to_small_vector(c10::IntArrayRef values) {
  return c10::SmallVector<int64_t, SIZE>(values.begin(), values.end());
}

}  // namespace op_infer
