// Element-wise operators on wide elements.
#pragma once

#include "ops/elements.h"
#include "ops/vectorised.h"

namespace cann::ops {

// Computes `count` results from as many elements of each input. They are Wide, or bytes for a test.
template <class Wide>
using TileFunction =
    std::function<void(const Wide* a, const Wide* b, const Wide* c, int64_t count, void* out)>;

// Broadcasts the first `inputs` inputs, up to three, and maps them to output 0. With no function,
// that is a cast.
template <class Wide>
void map_tiles(Node& node, int inputs, aclDataType out_dtype, bool is_test,
               TileFunction<Wide> function);

// `formula` takes three elements, of which those beyond `inputs` mean nothing.
template <class Wide, class F>
void map_elements(Node& node, int inputs, aclDataType out_dtype, F formula) {
  constexpr bool kIsTest = std::is_same_v<std::invoke_result_t<F, Wide, Wide, Wide>, bool>;
  map_tiles<Wide>(node, inputs, out_dtype, kIsTest,
                  [formula](const Wide* a, const Wide* b, const Wide* c, int64_t count, void* out) {
                    auto* const to = static_cast<std::conditional_t<kIsTest, bool, Wide>*>(out);
                    const auto loop = [=] {
                      for (int64_t i = 0; i < count; ++i) to[i] = formula(a[i], b[i], c[i]);
                    };
                    if constexpr (std::is_same_v<Wide, int64_t>) return run_vectorised(loop);
                    loop();
                  });
}

}  // namespace cann::ops
