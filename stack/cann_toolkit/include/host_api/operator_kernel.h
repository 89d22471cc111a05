// What an operator's kernel has beyond kernel_operator.h: its tiling data, its template arguments
// and its launch. The build includes this first, after defining TILING_KEY_VAR.
#pragma once

#define SOFT_NPU_OPERATOR_KERNEL

#include <utility>

#include "kernel_operator.h"
#include "soft_npu/ascendc_operator.h"
#include "template_argument.h"

namespace softnpu::op {

template <class T>
T read_tiling(const void* data, size_t offset = 0) {
  static_assert(sizeof(T) <= 64 << 10, "tiling data may take 64 KiB at most");
  T copy;
  __builtin_memcpy(static_cast<void*>(&copy), static_cast<const char*>(data) + offset, sizeof copy);
  return copy;
}

// The C++ type of an aclDataType. The build gives the specialisations.
template <int64_t kDataType>
struct TypeOf;

// Converts to whichever integer, bool or enumeration the kernel's template takes.
template <int64_t kValue>
struct Argument {
  static_assert(kValue != tpl::kAbsent,
                "the tiling key does not fit ASCENDC_TPL_ARGS_DECL and the kernel's template");
  template <class T>
  constexpr operator T() const {
    return static_cast<T>(kValue);
  }
};

// Calls a kernel with the first of `addresses`.
template <size_t kCount, class... Pointers, size_t... kIndex>
void call(void (*kernel)(Pointers...), void* addresses, std::index_sequence<kIndex...>) {
  static_assert(
      sizeof...(Pointers) == kCount,
      "the kernel must take each input and output of the OpDef, then workspace and tiling");
  kernel(static_cast<Pointers>(static_cast<void**>(addresses)[kIndex])...);
}
template <size_t kCount, class... Pointers>
void call(void (*kernel)(Pointers...), void* addresses) {
  call<kCount>(kernel, addresses, std::index_sequence_for<Pointers...>());
}

inline aclError launch(const softNpuOperatorLaunch& wanted, void (*entry)(void*)) {
  softNpuKernelLaunch launch = launch_of(wanted.name, wanted.blocks);
  launch.tilingKey = TILING_KEY_VAR;
  launch.entry = entry;
  launch.arguments = wanted.addresses;
  launch.argumentsSize = wanted.addressCount * sizeof(void*);
  launch.memory = wanted.memory;
  launch.memoryCount = wanted.memoryCount;
  // The executor has submitted this work to its stream already.
  return softNpuLaunchKernel(&launch, nullptr);
}

}  // namespace softnpu::op

// GET_TILING_DATA reads the struct that the build names for this key, or else the default one.
#ifndef SOFT_NPU_TILING_STRUCT
#define SOFT_NPU_TILING_STRUCT SoftNpuDefaultTiling
#endif
#define REGISTER_TILING_DEFAULT(...) using SoftNpuDefaultTiling [[maybe_unused]] = __VA_ARGS__;
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...)
#define REGISTER_NONE_TILING

#define GET_TILING_DATA(name, data) GET_TILING_DATA_WITH_STRUCT(SOFT_NPU_TILING_STRUCT, name, data)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, data) \
  Struct name = ::softnpu::op::read_tiling<Struct>(data);
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, data) \
  const Struct* name = reinterpret_cast<const Struct*>(data);
#define GET_TILING_DATA_MEMBER(Struct, member, name, data) \
  auto name = ::softnpu::op::read_tiling<decltype(Struct::member)>(data, offsetof(Struct, member));
