#include "swiglu_dual_axis.h"

#include "kernels/mx_fused.h"
#include "kernels/swiglu_tile.h"

namespace cann::CANN_ISA {

void swiglu_dual_axis(const SwigluDualAxisArgs& args) {
  const SwigluAttributes& a = args.attributes;
  const bool weighs = static_cast<bool>(args.weight);
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    quantize_fused(args.y, 1, [&](MxRun run) {
      GatedReader<T> x(args.x, Halves::kGateFirst);
      RowWriter<T> origin(args.origin, kTile);
      run([&](int64_t row, int64_t j, int64_t n, MxTiles tiles) {
        const float weight = weighs ? float_at(args.weight, row) : 1.0f;
        swiglu_tile(x(row, j, n), SwigluFormula::of(a.limit, a.alpha, a.bias, weight, weighs),
                    args.origin ? origin(row, j, n) : nullptr, tiles.part<T>(0));
      });
    });
  });
}

}  // namespace cann::CANN_ISA
