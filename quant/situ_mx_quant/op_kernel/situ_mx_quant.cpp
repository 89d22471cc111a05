#include "situ_mx_quant.h"

#include "kernels/gated.h"
#include "kernels/situ.h"
#include "kernels/tiles.h"

namespace cann::CANN_ISA {

void situ_mx_quant(const SituMxQuantArgs& args) {
  const Situ situ(args.beta, args.linear_beta);
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    parallel_pieces(args.x.rows(), args.x.columns() / 2, false, [&](const Pieces& pieces) {
      HalvesReader<T> x(args.x, args.halves, kTile);
      MxRowWriter write(args.recipe, args.y, kTile);
      alignas(64) T tile[kTile];
      for_each_tile(pieces, [&](int64_t t, int64_t j, int64_t n) {
        gated_row(x.gate(t, j, n), x.up(t, j, n), tile, n, situ);
        write(t, j, tile, n);
      });
    });
  });
}

}  // namespace cann::CANN_ISA
