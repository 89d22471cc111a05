// Printing and assertions.
#pragma once

#include <stdio.h>

#include <cassert>

#include "tensors.h"

namespace softnpu {

// printf takes a narrow float as a double.
template <class T>
auto printable(const T& value) {
  if constexpr (std::is_same_v<T, half> || std::is_class_v<T>) {
    return static_cast<double>(value);
  } else {
    return value;
  }
}

template <class Tensor>
void dump(const Tensor& tensor, uint32_t label, uint32_t count, Site site) {
  using T = typename Tensor::PrimType;
  barrier(Pipe::kAll);
  flockfile(stdout);
  ::printf("DumpTensor: desc=%u, core=%d\n[", label, static_cast<int>(block_index()));
  for (uint32_t i = 0; i < count; ++i) {
    const T value = tensor.GetValue(i, site);
    if constexpr (std::is_integral_v<T>) {
      ::printf("%s%lld", i > 0 ? ", " : "", static_cast<long long>(value));
    } else {
      ::printf("%s%g", i > 0 ? ", " : "", static_cast<double>(value));
    }
  }
  ::printf("]\n");
  funlockfile(stdout);
}

}  // namespace softnpu

namespace AscendC {

// Where both are in sight, C's printf is no better a match than this one.
template <class... Arguments>
void printf(const char* format, Arguments... arguments) {
  ::printf(format, softnpu::printable(arguments)..., nullptr);
}
template <class... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  AscendC::printf(format, arguments...);
}

template <class Tensor>
void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {},
                SOFT_NPU_SITE) {
  softnpu::dump(tensor, label, count, site);
}
template <class Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count,
                     SOFT_NPU_SITE) {
  softnpu::dump(tensor[offset], label, count, site);
}

inline void Trap(SOFT_NPU_SITE) { softnpu::trap({"Trap", site}, "stops the kernel"); }

}  // namespace AscendC

#define ascendc_assert(condition, ...) \
  ((condition) ? void() : ::softnpu::fail_assertion(#condition, ::softnpu::here()))
// A kernel's assert may have a message after its condition.
#undef assert
#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif

// A card's build drops these, and only CANN's CPU debugger tests them.
#ifdef ASCENDC_CPU_DEBUG
#define ASSERT(condition) ascendc_assert(condition)
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#else
#define ASSERT(condition)
#define ASCENDC_ASSERT(condition, ...)
#endif
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#define ASSERT_MSG(...)
#define ENABLE_PRINTF()
