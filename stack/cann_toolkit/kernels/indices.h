// Indices that an operator reads on the device, and writing to the rows that they name.
#pragma once

#include <algorithm>

#include "opdev/matrix.h"
#include "opdev/parallel.h"

namespace cann {

// An element of an int32 or int64 matrix.
inline int64_t index_at(const Matrix& indices, int64_t row, int64_t column = 0) {
  if (indices.dtype() == ACL_INT32) return indices.at<int32_t>(row, column);
  return indices.at<int64_t>(row, column);
}

inline int64_t index_within(int64_t index, int64_t least, int64_t end, const char* name) {
  require(index >= least && index < end, kInvalid, name, " holds ", index, ", but it must be from ",
          least, " to ", end - 1);
  return index;
}

// The target rows that one thread writes.
struct TargetShare {
  bool has(int64_t target) const {
    // Neighbours stay together, since short rows share cache lines. The hash spreads regular steps.
    constexpr uint64_t kNeighbours = 16, kGoldenRatio = 0x9E3779B9;
    const uint64_t hash = static_cast<uint64_t>(target) / kNeighbours * kGoldenRatio & 0xFFFFFFFF;
    const int64_t part = hash * parts >> 32;
    return part >= begin && part < end;
  }

  int64_t parts, begin, end;
};

// Shares out a scatter of `elements` by its targets. Each thread goes through the sources in order,
// and skips those of other threads. So of two writes to one row, the later one always wins.
inline void parallel_by_target(int64_t elements, FunctionRef<void(TargetShare)> body) {
  const int64_t parts = std::clamp<int64_t>(elements / kElementsPerThread, 1, thread_count());
  parallel_for(parts, 1, [&](int64_t begin, int64_t end) { body({parts, begin, end}); });
}

}  // namespace cann
