// The tilings of the library's calls, which a kernel's own tiling may hold. Host code includes this
// too, so it brings in nothing of the language.
#pragma once

#include <cstdint>

namespace AscendC::tiling {

// The engine cuts no call into tiles, and reads no field of these.
struct SoftMaxTiling {
  uint32_t srcM = 0, srcK = 0, srcSize = 0, outMaxM = 0, outMaxK = 0, outMaxSize = 0;
  uint32_t splitM = 0, splitK = 0, splitSize = 0, reduceM = 0, reduceK = 0, reduceSize = 0;
  uint32_t rangeM = 0, tailM = 0, tailSplitSize = 0, tailReduceSize = 0;
};

struct LayerNormSeparateTiling {
  uint32_t aLength = 0, rLength = 0;
};

}  // namespace AscendC::tiling

using AscendC::tiling::LayerNormSeparateTiling;
using AscendC::tiling::SoftMaxTiling;
