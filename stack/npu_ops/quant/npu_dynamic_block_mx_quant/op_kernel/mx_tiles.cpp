// A tile is 32 blocks down the columns that share their peak. So the quantiser of such blocks is
// shown one row, which holds each tile's peak in all of its columns.
#include "mx_tiles.h"

#include "kernels/tiles.h"
#include "simd/peaks.h"

namespace cann::CANN_ISA {
namespace {

// 32 rows this wide wait in the second-level cache between their two readings.
constexpr int64_t kStripWidth = 4096;

template <class T>
void raise_peaks(const T* values, int64_t count, T* peaks) {
  for_each_step<kPerVector<T>>(count, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
    const VecI magnitudes = load_magnitudes(values + j, lanes);
    store_raw(peaks + j, greater_magnitudes<T>(load_raw<VecI>(peaks + j), magnitudes));
  });
}

template <class T>
void share_within_tiles(T* peaks, int tiles) {
  for (int first = 0; first < tiles; first += kLanes) {
    const VecF found = block_peaks<kMxBlock>(peaks + first * kMxBlock, tiles - first);
    for (int i = 0; i < kLanes && first + i < tiles; ++i) {
      T* tile = peaks + (first + i) * kMxBlock;
      for (int j = 0; j < kMxBlock; j += kLanes) store(tile + j, splat(found[i]));
    }
  }
}

// Quantises the two rows of tiles that share a row of scale pairs. Each thread makes its own.
template <class T>
class BandQuantizer {
 public:
  BandQuantizer(const MxQuantArgs& args, int64_t max_width)
      : args_(args),
        x_(args.x, max_width),
        codes_(args.down_columns.codes, max_width),
        column_scales_(args.down_columns.scales, 2 * max_width),
        row_scales_(args.along_rows.scales, kStripWidth / kMxBlock),
        columns_(args.recipe, max_width) {}

  void operator()(int64_t scale_row, int64_t column, int64_t width) {
    const MxRecipe& recipe = args_.recipe;
    const Band band = band_in_batch(scale_row, args_.batch_rows, 2 * kMxBlock);
    const int64_t tiles = ceil_div(width, kMxBlock), padded = round_up(tiles, 2);
    uint8_t* pairs = column_scales_(scale_row, 2 * column, 2 * width);
    for (int64_t first = band.start; first < band.end; first += kMxBlock) {
      const int64_t last = at_most(first + kMxBlock, band.end), slot = first > band.start;
      observe(first, last, column, width);
      columns_.choose_scales(pairs, slot);
      uint8_t scales[kStripWidth / kMxBlock] = {};
      for (int64_t tile = 0; tile < tiles; ++tile) scales[tile] = pairs[2 * tile * kMxBlock + slot];
      for (int64_t row = first; row < last; ++row) {
        std::memcpy(row_scales_(row, column / kMxBlock, padded), scales, padded);
        uint8_t* codes = codes_(row, recipe.code_bytes(column), recipe.code_bytes(width));
        columns_.encode(x_(row, column, width), codes, kMxBlock * next_row_of(args_.x));
      }
    }
  }

 private:
  void observe(int64_t first, int64_t last, int64_t column, int64_t width) {
    alignas(64) T peaks[kStripWidth];
    std::memset(static_cast<void*>(peaks), 0, round_up(width, kMxBlock) * sizeof(T));
    for (int64_t row = first; row < last; ++row) raise_peaks(x_(row, column, width), width, peaks);
    share_within_tiles(peaks, ceil_div(width, kMxBlock));
    columns_.start_block(width);
    columns_.observe(peaks);
  }

  const MxQuantArgs& args_;
  RowReader<T> x_;
  RowWriter<uint8_t> codes_, column_scales_, row_scales_;
  MxColumns columns_;
};

}  // namespace

void quantize_mx_tiles(const MxQuantArgs& args) {
  const int64_t width = args.x.columns(), strips = ceil_div(width, kStripWidth);
  const int64_t most = at_most(width, kStripWidth),
                tasks = args.down_columns.scales.rows() * strips;
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    parallel_rows(tasks, 2 * kMxBlock * most, [&](int64_t begin, int64_t end) {
      BandQuantizer<decltype(type)> quantize(args, most);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % strips * kStripWidth;
        quantize(task / strips, column, at_most(width - column, kStripWidth));
      }
    });
  });
}

}  // namespace cann::CANN_ISA
