// MX quantisation, along one axis or both, of values that an operator computes tile by tile. They
// never leave the cache. mx_quant.cpp has the code.
#pragma once

#include "kernels/mx_quant.h"
#include "kernels/tiles.h"

namespace cann::CANN_ISA {

// Where computed values go: aligned tiles with room for whole pairs of vectors.
struct MxTiles {
  template <class T>
  T* part(int index) const {
    return static_cast<T*>(parts[index]);
  }

  void* parts[2];
};

// Computes `count` values of a row, at most kTile, from a `column` that is a multiple of kTile.
using MxFill = FunctionRef<void(int64_t row, int64_t column, int64_t count, MxTiles tiles)>;
using MxRun = FunctionRef<void(MxFill)>;

// Calls on_thread(run) on each thread. That sets up its readers, and gives its MxFill to `run`.
// The values have 16 bits, and a block has kMxBlock of them. With 2 `parts`, a fill computes the
// same columns of both halves of a row.
void quantize_fused(const MxQuantArgs& args, int parts, FunctionRef<void(MxRun)> on_thread);

}  // namespace cann::CANN_ISA
