#include "situ_mx_quant.h"

#include "kernels/situ.h"
#include "kernels/tiles.h"

namespace cann::CANN_ISA {
namespace {

template <class T>
[[gnu::noinline, gnu::flatten]] void activate(GatedStretch<T> x, Situ<> situ, T* tile) {
  const auto formula = situ.stages();
  x.for_each([&](Pair gate, Pair up) CANN_INLINE_LAMBDA { return formula.start_pair(gate, up); },
             [&](int64_t j, auto, const auto& carried, Pair gate, Pair up) CANN_INLINE_LAMBDA {
               const Pair y{formula.finish(carried.first, gate.first, up.first),
                            formula.finish(carried.second, gate.second, up.second)};
               store_pair(tile + j, y, Full{});
             });
}

}  // namespace

void situ_mx_quant(const SituMxQuantArgs& args) {
  const Situ<> situ(args.beta, args.linear_beta);
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    parallel_pieces(args.x.rows(), args.x.columns() / 2, false, [&](const Pieces& pieces) {
      GatedReader<T> x(args.x, args.halves);
      MxRowWriter write(args.recipe, args.y, kTile);
      alignas(64) T tile[kTile];
      for_each_tile(pieces, [&](int64_t t, int64_t j, int64_t n) {
        activate(x(t, j, n), situ, tile);
        write(t, j, tile, n);
      });
    });
  });
}

}  // namespace cann::CANN_ISA
