// The ways in which a kernel is launched.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>

#include "ascendc/engine/core.h"
#include "ascendc/machine/launch.h"
#include "runtime/api/checks.h"
#include "soft_npu/memory.h"

namespace softnpu {
namespace {

using cann::report;
using cann::text;

constexpr uint32_t kMostBlocks = 65535;

const softNpuChip* chip_of(int arch) {
  // clang-format off
  switch (arch) {
    case kArch910:  return softNpuFindChip("Ascend910", "--npu-arch");
    case kArch310P: return softNpuFindChip("Ascend310P", "--npu-arch");
    case kArchA2:   return softNpuFindChip("Ascend910B", "--npu-arch");
    case kArch310B: return softNpuFindChip("Ascend310B", "--npu-arch");
    case kArch950:  return softNpuFindChip("Ascend950", "--npu-arch");
    default:        return nullptr;
  }
  // clang-format on
}

std::string name_of(const softNpuKernelLaunch& launch, size_t memory) {
  const char* name = launch.memory[memory].name;
  return name != nullptr ? name : text("argument ", memory + 1);
}

// What is wrong with the launch, or nothing.
std::string fault_of(const softNpuKernelLaunch& launch) {
  if (launch.abiVersion != SOFT_NPU_ASCENDC_ABI_VERSION) {
    return "the kernel was built for another release of cann_ops_nn: build it again";
  }
  if (launch.name == nullptr || launch.entry == nullptr) return "name or entry is null";
  if (chip_of(launch.arch) == nullptr) return text("no chip has the architecture ", launch.arch);
  if (launch.blocks == 0 || launch.blocks > kMostBlocks) {
    return text(launch.name, " is launched on ", launch.blocks, " blocks, but needs 1 to 65535");
  }
  if (softNpuGetIsa() == SOFT_NPU_ISA_INVALID) return "SOFT_NPU_ISA cannot be obeyed";
  for (size_t i = 0; i < launch.memoryCount; ++i) {
    const softNpuKernelMemory& memory = launch.memory[i];
    if (const char* fault = softNpuFaultOfRange(memory.start, 0, memory.size)) {
      return text(name_of(launch, i), " of ", launch.name, " ", fault);
    }
  }
  return "";
}

Request request_of(const softNpuKernelLaunch& launch) {
  const auto* arguments = static_cast<const uint8_t*>(launch.arguments);
  Request request{launch.name,
                  launch.blocks,
                  launch.arch,
                  chip_of(launch.arch),
                  launch.autoSync,
                  launch.tilingKey,
                  launch.entry,
                  {arguments, arguments + launch.argumentsSize},
                  {},
                  false};
  for (size_t i = 0; i < launch.memoryCount; ++i) {
    const softNpuKernelMemory& memory = launch.memory[i];
    if (memory.start == nullptr) continue;
    Region region{name_of(launch, i), range_at(memory.start, memory.size), memory.use};
    if (memory.use == SOFT_NPU_KERNEL_POINTER) {
      const auto allocation = cann::runtime::find_allocation(memory.start);
      request.has_foreign_memory |= allocation.start == nullptr;
      if (allocation.start == nullptr) continue;
      region.range = range_at(allocation.start, allocation.size);
    }
    request.regions.push_back(std::move(region));
  }
  return request;
}

aclError run_and_report(const Request& request) {
  try {
    const std::string errors = run(request);
    if (errors.empty()) return ACL_SUCCESS;
    return report(SOFT_NPU_KERNEL_FAILED, request.name.c_str(), "the kernel has errors\n",
                  errors.substr(0, errors.size() - 1));
  } catch (const std::bad_alloc&) {
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, request.name.c_str(),
                  "the host is out of memory");
  }
}

// Lists the regions of that use. What a bare pointer is used for is not known, so it is left out.
auto regions_of(std::shared_ptr<const Request> request, softNpuKernelMemoryUse use) {
  return [request, use](cann::Ranges ranges) {
    for (const Region& region : request->regions) {
      if (region.use != use) continue;
      ranges.add(region.name.c_str(), reinterpret_cast<void*>(region.range.begin),
                 region.range.size());
    }
  };
}

// Prints the thread's error, and leaves it for aclGetRecentErrMsg too.
std::string print_error() {
  const std::string message = text(cann::runtime::take_error());
  std::fprintf(stderr, "%s\n", message.c_str());
  softNpuSetError(message.c_str());
  return message;
}

}  // namespace

aclError launch_and_report(const softNpuKernelLaunch& launch, aclrtStream stream) {
  const aclError status = softNpuLaunchKernel(&launch, stream);
  if (status != ACL_SUCCESS) cann::runtime::defer_error(status, print_error().c_str());
  return status;
}

void launch_or_exit(const softNpuKernelLaunch& launch) {
  const std::string fault = fault_of(launch);
  const aclError status = fault.empty() ? run_and_report(request_of(launch))
                                        : report(ACL_ERROR_INVALID_PARAM, "ICPU_RUN_KF", fault);
  if (status == ACL_SUCCESS) return;
  print_error();
  std::exit(EXIT_FAILURE);
}

void* allocate_global(size_t bytes) {
  void* address = nullptr;
  cann::runtime::allocate("GmAlloc", cann::runtime::kHost, std::max<size_t>(bytes, 1), &address);
  return address;
}

void free_global(void* address) { cann::runtime::release(address, true); }

}  // namespace softnpu

aclError softNpuLaunchKernel(const softNpuKernelLaunch* launch, aclrtStream stream) {
  using namespace softnpu;
  RETURN_IF_NULL(launch);
  RETURN_IF_INVALID_STREAM(stream);
  if (const std::string fault = fault_of(*launch); !fault.empty()) {
    return report(ACL_ERROR_INVALID_PARAM, __func__, fault);
  }
  const auto request = std::make_shared<const Request>(request_of(*launch));
  return cann::submit(stream, launch->name, regions_of(request, SOFT_NPU_KERNEL_INPUT),
                      regions_of(request, SOFT_NPU_KERNEL_OUTPUT),
                      [request] { return run_and_report(*request); });
}
