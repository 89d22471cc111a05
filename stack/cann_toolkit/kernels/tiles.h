// What the fused quantisers have in common: they compute a tile of a row, then quantise it.
#pragma once

#include "kernels/gated_args.h"
#include "kernels/mx_blocks.h"
#include "kernels/mx_quant.h"
#include "kernels/pieces.h"
#include "simd/pair_math.h"
#include "simd/prefetch.h"
#include "simd/reduce.h"
#include "simd/stages.h"

namespace cann::CANN_ISA {

// As floats it is 8 KiB, so it stays in the first-level cache while the input streams past.
inline constexpr int64_t kTile = 2048;

CANN_INLINE int64_t at_most(int64_t count, int64_t limit) { return count < limit ? count : limit; }

// Calls visit(row, column, count) for each tile of a thread's pieces.
template <class F>
void for_each_tile(const Pieces& pieces, F visit) {
  pieces.for_each([&](int64_t row, int64_t column, int64_t count) {
    for (int64_t j = 0; j < count; j += kTile) visit(row, column + j, at_most(count - j, kTile));
  });
}

// How many bytes on the next row is, for prefetching; 0 if rows are copied before they are read.
inline int64_t next_row_of(const Matrix& matrix) {
  return matrix.has_dense_rows() ? matrix.row_axis().stride() : 0;
}

// Stores what load_pair<T> gave, in another type.
template <class T, class To, class Lanes>
CANN_INLINE void store_pair_from(To* to, Pair pair, Lanes lanes) {
  if constexpr (std::is_same_v<T, BFloat16>) return store_even_odd(to, pair, lanes);
  store_consecutive(to, pair, lanes);
}

// An element of a column of any float type.
inline float float_at(const Matrix& column, int64_t row) {
  float value;
  with_float_type(column.dtype(),
                  [&](auto type) { value = widen(column.at<decltype(type)>(row)); });
  return value;
}

// The sum of the squares of value(j, lanes), which is a pair as load_pair<T> gives it. It is called
// up to the next multiple of kSumLanes, gives 0 beyond `count`, and may store as well.
template <class T, class F>
CANN_INLINE float sum_of_squares(int64_t count, F value) {
  // An element joins the same partial sum on every instruction set.
  constexpr int kParts = kSumLanes / 2 / kLanes;
  Pair sums[kParts] = {};
  for_each_step<kSumLanes>(count, [&](int64_t j, auto lanes) {
#pragma GCC unroll 4
    for (int p = 0; p < kParts; ++p) {
      const Pair values = value(j + 2 * kLanes * p, part_of(lanes, 2 * kLanes * p, 2 * kLanes));
      sums[p] = fma(values, values, sums[p]);
    }
  });
  float partial[kSumLanes];
#pragma GCC unroll 4
  for (int p = 0; p < kParts; ++p) store_pair_from<T>(partial + 2 * kLanes * p, sums[p], Full{});
  return accumulate(kSumLanes,
                    [&](VecF, int64_t j, auto lanes) { return load(partial + j, lanes); });
}

// A stretch of the gate and of the linear half.
template <class T>
struct GatedStretch {
  const T *gate, *up;
  int64_t count, next_row;

  // Calls body(j, lanes, gate, up) for each pair. An activation keeps so many instructions waiting
  // that its loads start late, hence the prefetch.
  template <class F>
  CANN_INLINE void for_each(F body) const {
    for_each_pair(count, [&](int64_t j, auto lanes) {
      prefetch_pair(gate + j, next_row), prefetch_pair(up + j, next_row);
      body(j, lanes, load_pair(gate + j, lanes), load_pair(up + j, lanes));
    });
  }

  // The same in two stages: finish(j, lanes, start(gate, up), gate, up).
  template <class Start, class Finish>
  CANN_INLINE void for_each(Start start, Finish finish) const {
    const auto load_and_start = [&](int64_t j, auto lanes) {
      prefetch_pair(gate + j, next_row);
      return start(load_pair(gate + j, lanes), load_pair(up + j, lanes));
    };
    for_each_pair_in_stages(count, load_and_start, [&](int64_t j, auto lanes, const auto& carried) {
      prefetch_pair(up + j, next_row);
      finish(j, lanes, carried, load_pair(gate + j, lanes), load_pair(up + j, lanes));
    });
  }
};

// Gives tiles of x, which is [rows, 2H].
template <class T>
class GatedReader {
 public:
  GatedReader(const Matrix& x, Halves halves)
      : gate_at_(halves == Halves::kGateSecond ? x.columns() / 2 : 0),
        up_at_(x.columns() / 2 - gate_at_),
        next_row_(next_row_of(x)),
        gate_(x, kTile),
        up_(x, kTile) {}

  GatedStretch<T> operator()(int64_t row, int64_t j, int64_t count) {
    return {gate_(row, gate_at_ + j, count), up_(row, up_at_ + j, count), count, next_row_};
  }

 private:
  int64_t gate_at_, up_at_, next_row_;
  RowReader<T> gate_, up_;
};

// Quantises stretches into an MX tensor whose blocks run along its rows.
class MxRowWriter {
 public:
  MxRowWriter(const MxRecipe& recipe, const MxOutput& output, int64_t max_count)
      : recipe_(recipe),
        row_bytes_(output.codes.columns()),
        codes_(output.codes, max_count),
        scales_(output.scales, 2 * recipe.scale_pairs(max_count) + 1) {}

  // `column` is where a block starts. Only the stretch that ends the row may end inside one.
  void operator()(int64_t row, int64_t column, Floats values, int64_t count, int64_t ahead = 0) {
    const int64_t first = column / recipe_.block_size, blocks = ceil_div(count, recipe_.block_size);
    const bool has_spare = recipe_.code_bytes(column + count) == row_bytes_ && (first + blocks) % 2;
    uint8_t* scales = scales_(row, first, blocks + has_spare);
    if (has_spare) scales[blocks] = 0;
    uint8_t* codes = codes_(row, recipe_.code_bytes(column), recipe_.code_bytes(count));
    quantize_mx_blocks(recipe_, values, count, codes, scales, ahead);
  }

 private:
  const MxRecipe& recipe_;
  int64_t row_bytes_;
  RowWriter<uint8_t> codes_, scales_;
};

// The rows of x that one row of the column scales stands for: two blocks at most.
struct Band {
  int64_t start, end;
  uint8_t filler = 0;  // For the scales, if there are no such rows.
};

inline Band band_in_batch(int64_t scale_row, int64_t batch_rows, int64_t pair) {
  const int64_t per_batch = ceil_div(batch_rows, pair), first = scale_row / per_batch * batch_rows;
  const int64_t start = first + scale_row % per_batch * pair;
  return {start, at_most(start + pair, first + batch_rows)};
}

}  // namespace cann::CANN_ISA
