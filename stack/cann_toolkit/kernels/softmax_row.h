// The two passes of a softmax over a float32 tile. Only kernel files can include this.
#pragma once

#include "simd/simd.h"

namespace cann::CANN_ISA {

// NaN if any value is.
inline float row_maximum(const float* values, int64_t count) {
  const VecF lowest = splat(-kInfinity);
  VecF most = lowest;
  VecI is_nan{};
  // Two at a time, since each comparison waits for the one before it.
  for_each_pair(count, [&](int64_t j, auto lanes) {
    const Pair v = load_consecutive(values + j, lanes);
    is_nan |= (v.first != v.first) | (v.second != v.second);
    most = max(most, max(where_covered(part_of(lanes, 0, kLanes), v.first, lowest),
                         where_covered(part_of(lanes, kLanes, kLanes), v.second, lowest)));
  });
  return any(is_nan) ? kNaN : max_of_lanes(most);
}

// Stores exp(value - maximum) for each value, and returns their sum. `weights` may be `values`.
inline float store_softmax_weights(const float* values, int64_t count, float maximum,
                                   float* weights) {
  return accumulate(count, [=](VecF sum, int64_t j, auto lanes) {
    const VecF weight = exp(load(values + j, lanes) - maximum);
    store(weights + j, weight, lanes);
    return sum + weight;
  });
}

}  // namespace cann::CANN_ISA
