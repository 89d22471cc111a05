// For integer loops that the compiler vectorises: x86-64's baseline cannot compare 64-bit lanes.
#pragma once

#include "soft_npu/host.h"

namespace cann::ops {

#ifdef __x86_64__
template <class F>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(const F& loop) {
  const F own = loop;  // No store can change what a copy has captured.
  own();
}
#endif

template <class F>
void run_vectorised(const F loop) {
#ifdef __x86_64__
  const softNpuIsa isa = softNpuGetIsa();
  if (isa == SOFT_NPU_ISA_AVX2 || isa == SOFT_NPU_ISA_AVX512) return run_with_avx2(loop);
#endif
  loop();
}

}  // namespace cann::ops
