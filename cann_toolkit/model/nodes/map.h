// Element-wise operators on wide elements.
#pragma once

#include "model/nodes/elements.h"

namespace cann::model {

// Computes `count` results from as many elements of each input; `out` is the first input's tile.
template <class Wide>
using TileFunction =
    std::function<void(Wide* out, const Wide* second, const Wide* third, int64_t count)>;

// Broadcasts the first `inputs` inputs, up to three, and maps them to output 0.
template <class Wide>
void map_tiles(Node& node, int inputs, aclDataType out_dtype, TileFunction<Wide> function);

// `formula` takes three elements, of which those beyond `inputs` mean nothing.
template <class Wide, class F>
void map_elements(Node& node, int inputs, aclDataType out_dtype, F formula) {
  map_tiles<Wide>(node, inputs, out_dtype,
                  [formula](Wide* out, const Wide* b, const Wide* c, int64_t count) {
                    for (int64_t i = 0; i < count; ++i) out[i] = formula(out[i], b[i], c[i]);
                  });
}

}  // namespace cann::model
