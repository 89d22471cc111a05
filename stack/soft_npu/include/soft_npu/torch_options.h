// The switches of torch.npu that C++ may read. soft_npu/_npu/_options.py keeps them up to date.
#pragma once

struct softNpuTorchOptions {
  bool matmul_allow_hf32;
  bool conv_allow_hf32;
  bool allow_internal_format;
  bool jit_compile;
  bool has_cube_math_type;
  signed char cube_math_type;
};

// In libtorch_npu.so.
extern "C" __attribute__((visibility("default"))) softNpuTorchOptions softNpuCurrentTorchOptions;
