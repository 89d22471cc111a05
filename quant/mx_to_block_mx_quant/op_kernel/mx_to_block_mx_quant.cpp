#include "mx_to_block_mx_quant.h"

#include "kernels/tiles.h"
#include "simd/minifloat.h"
#include "simd/packing.h"

namespace cann::CANN_ISA {
namespace {

// Rows are taken this many elements at a time, so that the scales of a strip fit on the stack.
constexpr int64_t kStripWidth = 8192, kStripBlocks = kStripWidth / kMxBlock;

// A block has only 16 codes and one factor, so its elements are translated, not computed.
class Translation {
 public:
  Translation(MinifloatFormat from, MinifloatFormat to) : headroom(to.emax - from.emax) {
    const MinifloatEncoder encode(to);
    for (int drop = 0; drop < kTables; ++drop) {
      for (int code = 0; code < 16; code += kLanes) {
        const VecF value = decode_fp4((VecU)lane_index() + code, from);
        store_bytes(tables_[drop] + code, encode(value * power_of_two(headroom - drop)));
      }
    }
  }

  CANN_INLINE void operator()(const uint8_t* from, int scale, int tile_scale, uint8_t* to) const {
    const uint32_t drop = headroom + tile_scale - scale;
    const uint8_t* table = tables_[at_most(int64_t{drop}, kTables - 1)];
    translate_nibbles(from, load_raw<NibbleTable>(table), to);
  }

  const int headroom;

 private:
  // Every value is 0 once it has dropped 33 binades below the top of E5M2.
  static constexpr int64_t kTables = 34;
  uint8_t tables_[kTables][16];
};

[[gnu::noinline]] void translate_row(const Translation& translate, const uint8_t* x,
                                     const uint8_t* scales, const uint8_t* tile_scales,
                                     int64_t count, uint8_t* y) {
  const int64_t whole = count / kMxBlock, rest = count % kMxBlock;
  for (int64_t b = 0; b < whole; ++b) translate(x + 16 * b, scales[b], tile_scales[b], y + 32 * b);
  if (rest == 0) return;
  uint8_t padded[16] = {}, codes[32];
  std::memcpy(padded, x + 16 * whole, rest / 2);
  translate(padded, scales[whole], tile_scales[whole], codes);
  std::memcpy(y + 32 * whole, codes, rest);
}

// The scale of each tile in the rows [first, last): their greatest, less the headroom.
void find_tile_scales(RowReader<uint8_t>& scales, int64_t first, int64_t last, int64_t column,
                      int64_t count, uint8_t headroom, uint8_t* tile_scales) {
  using Bytes = Vector<uint8_t, sizeof(VecU)>;
  std::memset(tile_scales, 0, kStripBlocks);
  for (int64_t row = first; row < last; ++row) {
    const uint8_t* bytes = scales(row, column, count);
    for_each_step<sizeof(Bytes)>(count, [&](int64_t b, auto lanes) {
      const Bytes scale = load_raw<Bytes>(bytes + b, lanes),
                  most = load_raw<Bytes>(tile_scales + b);
      const Bytes lowered = scale > headroom ? scale - headroom : Bytes{};
      store_raw(tile_scales + b, lowered > most ? lowered : most);
    });
  }
}

void repeat_in_pairs(const uint8_t* first, const uint8_t* second, int64_t count, uint8_t* pairs) {
  for_each_pair(count, [&](int64_t j, auto lanes) {
    const uint32_t pair = first[j / kMxBlock] | second[j / kMxBlock] << 8;
    store_raw(pairs + 2 * j, splat(pair | pair << 16), doubled(lanes));
  });
}

}  // namespace

void mx_to_block_mx_quant(const MxToBlockArgs& args) {
  const Translation translate(minifloat_format(args.from), minifloat_format(args.to));
  const int64_t width = args.y.codes.columns(), strips = ceil_div(width, kStripWidth);
  const int64_t most = at_most(width, kStripWidth);
  parallel_rows(
      args.column_scales.rows() * strips, 2 * kMxBlock * most, [&](int64_t begin, int64_t end) {
        RowReader<uint8_t> x(args.x.codes, most), x_scales(args.x.scales, kStripBlocks);
        RowWriter<uint8_t> y(args.y.codes, most), y_scales(args.y.scales, kStripBlocks);
        RowWriter<uint8_t> column_scales(args.column_scales, 2 * most);
        for (int64_t task = begin; task < end; ++task) {
          const int64_t j = task % strips * kStripWidth, n = at_most(width - j, kStripWidth);
          const int64_t b = j / kMxBlock, blocks = round_up(n, 2 * kMxBlock) / kMxBlock;
          const Band band = band_in_batch(task / strips, args.batch_rows, 2 * kMxBlock);
          alignas(64) uint8_t tile_scales[2][kStripBlocks];
          for (int slot = 0; slot < 2; ++slot) {
            const int64_t first = band.start + slot * kMxBlock,
                          last = at_most(first + kMxBlock, band.end);
            find_tile_scales(x_scales, first, last, b, blocks, translate.headroom,
                             tile_scales[slot]);
            for (int64_t row = first; row < last; ++row) {
              translate_row(translate, x(row, j / 2, n / 2), x_scales(row, b, blocks),
                            tile_scales[slot], n, y(row, j, n));
              std::memcpy(y_scales(row, b, blocks), tile_scales[slot], blocks);
            }
          }
          repeat_in_pairs(tile_scales[0], tile_scales[1], n,
                          column_scales(task / strips, 2 * j, 2 * n));
        }
      });
}

}  // namespace cann::CANN_ISA
