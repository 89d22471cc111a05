// What the cores of one launch share.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ascendc/checker/core_races.h"
#include "soft_npu/hardware.h"
#include "soft_npu/kernel_launch.h"

namespace softnpu {

// Values of __NPU_ARCH__.
inline constexpr int kArch910 = 1001, kArch310P = 2002, kArchA2 = 2201, kArch310B = 3002,
                     kArch950 = 3510;

// A piece of GM that the kernel was given.
struct Region {
  std::string name;
  Range range;
  softNpuKernelMemoryUse use;
};

// A launch as it was asked for. It owns all that it needs, so a graph can run it again.
struct Request {
  std::string name;
  int64_t blocks;
  int arch;
  const softNpuChip* chip;
  bool auto_sync;
  uint64_t tiling_key;
  void (*entry)(void*);
  std::vector<uint8_t> arguments;
  std::vector<Region> regions;
  std::vector<const void*> pointers;  // The arguments whose use is not known.
  bool has_foreign_memory;            // Some argument points to memory whose bounds nobody knows.
};

using Footprint = IntervalMap<bool>;

struct Launch {
  Launch(const Request& asked, bool checked, Footprint& stores)
      : request(asked), checks(checked), written(stores) {}

  const Request& request;
  const bool checks;
  Findings findings;

  std::mutex mutex;  // For the three below, and for stores that must not interleave.
  Footprint& written;
  CoreRaces races{findings};
  std::map<int64_t, int64_t> signals;
};

// Runs every core to its end. Returns the errors, or nothing. For a request with bare pointers, the
// checker notes in `written` what the kernel stores to.
std::string run(const Request& request, Footprint& written);

}  // namespace softnpu
