// The rotary embedding of one token, on the calling thread. rotary.cpp has the code.
#pragma once

#include "kernels/rotary.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {

// `count` heads, `stride` elements apart. The first `width` elements of each turn.
struct Heads {
  aclDataType dtype;
  Pairing pairing;
  int64_t count, width, stride;
};

// The heads share `cos` and `sin`, which have `width` elements each.
void turn_heads(const Heads& heads, const void* x, const void* cos, const void* sin, void* y,
                const Streaming& streaming);

}  // namespace cann::CANN_ISA
