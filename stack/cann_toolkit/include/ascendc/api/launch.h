// Launching a kernel from the host code of its own file.
#pragma once

#include <tuple>

#include "acl/acl.h"
#include "keywords.h"

namespace softnpu {

// The parts of a launch that follow from how this file is compiled.
static inline softNpuKernelLaunch launch_of(const char* name, uint32_t blocks) {
  softNpuKernelLaunch launch{};
  launch.abiVersion = SOFT_NPU_ASCENDC_ABI_VERSION;
  launch.name = name;
  launch.blocks = blocks;
  launch.arch = __NPU_ARCH__;
  launch.autoSync = SOFT_NPU_AUTO_SYNC;
  return launch;
}

// An argument of aclrtlaunch_NAME, which becomes whatever pointer the kernel takes.
struct AnyPointer {
  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }

  void* address;
};

template <class T>
softNpuKernelMemory memory_of(const T& argument) {
  if constexpr (std::is_pointer_v<T> || std::is_same_v<T, AnyPointer>) {
    return {nullptr, (void*)argument, 0, SOFT_NPU_KERNEL_POINTER};
  } else {
    return {};
  }
}

// Describes a launch of kernel(arguments...), and hands that to `start`. As on a card, the
// arguments are copied as bytes.
template <class Kernel, class Start, class... Arguments>
static auto with_launch(const char* name, uint32_t blocks, Kernel kernel, Start start,
                        Arguments... arguments) {
  struct Packed {
    Kernel kernel;
    std::tuple<Arguments...> arguments;
  };
  const Packed packed{kernel, {arguments...}};
  const softNpuKernelMemory memory[] = {memory_of(arguments)..., {}};
  softNpuKernelLaunch launch = launch_of(name, blocks);
  launch.entry = [](void* bytes) {
    Packed& own = *static_cast<Packed*>(bytes);
    std::apply(own.kernel, own.arguments);
  };
  launch.arguments = &packed;
  launch.argumentsSize = sizeof packed;
  launch.memory = memory;
  launch.memoryCount = sizeof...(Arguments);
  return start(launch);
}

// bisheng rewrites `k<<<blocks, nullptr, stream>>>(arguments)` as a call of what this returns.
template <class Kernel, class Unused = std::nullptr_t>
static auto launcher(const char* name, Kernel kernel, uint32_t blocks, Unused = {},
                     aclrtStream stream = nullptr) {
  return [=](auto... arguments) {
    const auto start = [=](const softNpuKernelLaunch& launch) {
      return launch_and_report(launch, stream);
    };
    return with_launch(name, blocks, kernel, start, arguments...);
  };
}

}  // namespace softnpu

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
