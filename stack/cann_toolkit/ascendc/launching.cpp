// The ways in which a kernel is launched.
#include <cstdio>
#include <cstdlib>
#include <memory>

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
  Request request{};
  request.name = launch.name;
  request.blocks = launch.blocks;
  request.arch = launch.arch;
  request.chip = chip_of(launch.arch);
  request.auto_sync = launch.autoSync;
  request.tiling_key = launch.tilingKey;
  request.entry = launch.entry;
  request.arguments.assign(arguments, arguments + launch.argumentsSize);
  for (size_t i = 0; i < launch.memoryCount; ++i) {
    const softNpuKernelMemory& memory = launch.memory[i];
    if (memory.start == nullptr) continue;
    Region region{name_of(launch, i), range_at(memory.start, memory.size), memory.use};
    if (memory.use == SOFT_NPU_KERNEL_POINTER) {
      const auto allocation = cann::runtime::find_allocation(memory.start);
      request.pointers.push_back(memory.start);
      request.has_foreign_memory |= allocation.start == nullptr;
      if (allocation.start == nullptr) continue;
      region.range = range_at(allocation.start, allocation.size);
    }
    request.regions.push_back(std::move(region));
  }
  return request;
}

// A launch on a stream, which tells the check for missing waits what it touches.
struct Work {
  // A bare pointer counts as read at its start. What it was written through is known afterwards.
  void list_reads(cann::Ranges ranges) const {
    list(ranges, SOFT_NPU_KERNEL_INPUT);
    for (const void* pointer : request.pointers) ranges.add("an argument", pointer, 1);
  }

  void list_writes(cann::Ranges ranges) const {
    list(ranges, SOFT_NPU_KERNEL_OUTPUT);
    written.visit({0, UINT64_MAX}, [&](Range range, bool) { add(ranges, "an argument", range); });
  }

  void list(cann::Ranges ranges, softNpuKernelMemoryUse use) const {
    for (const Region& region : request.regions) {
      if (region.use == use) add(ranges, region.name.c_str(), region.range);
    }
  }

  static void add(cann::Ranges ranges, const char* name, Range range) {
    ranges.add(name, reinterpret_cast<void*>(range.begin), range.size());
  }

  Request request;
  Footprint written = {};
};

aclError run_and_report(Work& work) {
  const Request& request = work.request;
  try {
    const std::string errors = run(request, work.written);
    if (errors.empty()) return ACL_SUCCESS;
    return report(SOFT_NPU_KERNEL_FAILED, request.name.c_str(), "the kernel has errors\n",
                  errors.substr(0, errors.size() - 1));
  } catch (const std::bad_alloc&) {
    return report(ACL_ERROR_RT_MEMORY_ALLOCATION, request.name.c_str(),
                  "the host is out of memory");
  }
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
  if (const std::string fault = fault_of(launch); !fault.empty()) {
    report(ACL_ERROR_INVALID_PARAM, "ICPU_RUN_KF", fault);
  } else if (Work work{request_of(launch)}; run_and_report(work) == ACL_SUCCESS) {
    return;
  }
  print_error();
  std::exit(EXIT_FAILURE);
}

void* allocate_global(size_t bytes) {
  void* address = nullptr;
  cann::runtime::allocate("GmAlloc", cann::runtime::kHost, std::max<size_t>(bytes, 1), &address);
  return address;
}

void free_global(void* address) { cann::runtime::release("GmFree", address, true); }

}  // namespace softnpu

aclError softNpuLaunchKernel(const softNpuKernelLaunch* launch, aclrtStream stream) {
  using namespace softnpu;
  RETURN_IF_NULL(launch);
  RETURN_IF_INVALID_STREAM(stream);
  if (const std::string fault = fault_of(*launch); !fault.empty()) {
    return report(ACL_ERROR_INVALID_PARAM, __func__, fault);
  }
  const auto work = std::make_shared<Work>(Work{request_of(*launch)});
  const auto reads = [work](cann::Ranges ranges) { work->list_reads(ranges); };
  const auto writes = [work](cann::Ranges ranges) { work->list_writes(ranges); };
  return cann::submit(stream, launch->name, reads, writes,
                      [work] { return run_and_report(*work); });
}
