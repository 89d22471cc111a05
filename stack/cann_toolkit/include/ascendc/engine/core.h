// The core that runs the calling code: its place in the launch, its settings, and its waits.
#pragma once

#include "operands.h"
#include "soft_npu/kernel_launch.h"

#pragma GCC visibility push(default)

namespace softnpu {

int64_t block_index();
int64_t block_count();
uint64_t tiling_key();

// KERNEL_TASK_TYPE. One for the launch's own tiling key overrules the default.
void declare_kernel_type(bool needs_cube, bool for_this_key, Site site);

// Each fails the launch, and stops this core.
[[noreturn]] void trap(const Caller& caller, const char* reason);
[[noreturn]] void refuse(const Caller& caller, const char* reason);
// In host code this ends the program.
[[noreturn]] void fail_assertion(const char* condition, Site site);

struct LoopMode {
  uint32_t inner_count = 1, outer_count = 1;
  uint64_t inner_from = 0, inner_to = 0, outer_from = 0, outer_to = 0;  // Steps, in bytes.
};

enum class Atomic : uint8_t { kNone, kAdd, kMax, kMin };

// Bits of the control word.
inline constexpr int kFloatsOverflowBit = 48;
inline constexpr int kIntegersSaturateBit = 53;
inline constexpr int kCastsWrapBit = 59;
inline constexpr int kOverruleCastsBit = 60;

// The special registers of a core, which the API sets and later calls obey.
struct Settings {
  Lanes mask{Lanes::kBits, ~uint64_t{0}, ~uint64_t{0}, 0};
  bool mask_counts = false;  // SetMaskCount
  Atomic atomic = Atomic::kNone;
  aclDataType atomic_type = ACL_FLOAT;
  LoopMode loop_in, loop_out;
  float dequantisation_scale = 1;
  uint64_t control = uint64_t{1} << kFloatsOverflowBit | uint64_t{1} << kOverruleCastsBit;
  bool has_pad_value = false;
  uint64_t pad_value = 0;
  uint64_t last_sum = 0, last_index = 0;  // Of the last reduction, as bits.
  uint32_t squeezed_bytes = 0;            // Of the last Squeeze that keeps its count.
  int64_t appended_bytes = 0;             // The register AR.
  uint16_t merged[4] = {};                // How many records MrgSort took from each list.
  uint8_t* system_workspace = nullptr;
  void* pipe = nullptr;  // The live TPipe.
};
Settings& settings();

// Order among the pipes of this core.
void set_flag(const Caller& caller, Pipe from, Pipe to, int id);
void wait_flag(const Caller& caller, Pipe from, Pipe to, int id);
void barrier(Pipe pipe);
int free_event_id(const Caller& caller, Pipe from, Pipe to, bool take);
void release_event_id(Pipe from, Pipe to, int id);

// Order among cores. A signal is a counter that all share; `cores` signals end one wait.
void signal(int64_t id);
void wait_for_signals(const Caller& caller, int64_t id, int64_t cores);

// For a launch that returns nothing. Errors are printed, and fail the next wait for the stream.
aclError launch_and_report(const softNpuKernelLaunch& launch, aclrtStream stream);

// The CPU debugger's calls, which need no device. A failed launch ends the program.
void launch_or_exit(const softNpuKernelLaunch& launch);
void* allocate_global(size_t bytes);
void free_global(void* address);

}  // namespace softnpu

#pragma GCC visibility pop
