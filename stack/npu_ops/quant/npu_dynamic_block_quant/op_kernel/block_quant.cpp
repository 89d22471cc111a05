// A task is one row of blocks within a strip of columns. It is read twice: for its peaks, and for
// its codes.
#include "block_quant.h"

#include "kernels/float_rows.h"
#include "kernels/scaled_cast.h"
#include "kernels/tiles.h"
#include "simd/hifloat8.h"
#include "simd/minifloat.h"
#include "simd/peaks.h"

namespace cann::CANN_ISA {
namespace {

// Every width of a block divides this. With 128 rows, a strip stays in the second-level cache.
constexpr int64_t kStripWidth = 3072;
constexpr int kStripUnits = kStripWidth / kBlockUnit;

// Raises the peak of each kBlockUnit columns to that of this row.
template <class T>
[[gnu::noinline, gnu::flatten]] void observe(const T* values, int count, float* peaks) {
  const int whole = count / kBlockUnit, rest = count % kBlockUnit;
  for_each_vector(whole, [=](int64_t unit, auto lanes) {
    const VecI found = (VecI)block_peaks<kBlockUnit>(values + unit * kBlockUnit, whole - unit);
    store_raw(peaks + unit, max(load_raw<VecI>(peaks + unit, lanes), found), lanes);
  });
  if (rest > 0)
    peaks[whole] = greater_peak(peaks[whole], peak_of(values + whole * kBlockUnit, rest));
}

// Replaces the peak of each unit by the scale of its block, which also goes to `scales`.
// Returns whether every block is plain int8.
bool choose_scales(const BlockQuantArgs& args, int64_t blocks, float* units, float* scales) {
  const int64_t parts = args.block_columns / kBlockUnit;
  bool are_plain = true;
  for (int64_t block = 0; block < blocks; ++block, units += parts) {
    float peak = 0;
    for (int64_t part = 0; part < parts; ++part) peak = greater_peak(peak, units[part]);
    const float scale = peak / args.largest;
    scales[block] = scale > args.greatest_scale ? args.greatest_scale : scale;
    for (int64_t part = 0; part < parts; ++part) units[part] = scales[block];
    are_plain &= is_plain_int8({scales[block], /*divides=*/true, peak}, args.y.dtype());
  }
  return are_plain;
}

template <class T, class Encode>
[[gnu::noinline, gnu::flatten]] void encode_with(const T* values, int64_t count,
                                                 const float* scales, uint8_t* codes, int64_t ahead,
                                                 Encode encode) {
  for_each_pair(count, [&](int64_t j, auto lanes) {
    prefetch_pair(values + j, ahead);
    const Pair v = load_to_quantize<8>(values + j, lanes);
    const float scale = scales[static_cast<uint64_t>(j) / kBlockUnit];
    store_codes<8, T>(codes + j, encode(v, scale), lanes);
  });
}

template <class T>
void encode(const T* values, int64_t count, const float* scales, aclDataType dtype, bool are_plain,
            uint8_t* codes, int64_t ahead) {
  const auto with = [&](auto encoder) {
    encode_with(values, count, scales, codes, ahead, encoder);
  };
  if (are_plain) {
    with([](Pair v, float scale) {
      const float inverse = 1.0f / scale;
      return Codes{encode_small_integer<8>(plain_quotient(v.first, scale, inverse)),
                   encode_small_integer<8>(plain_quotient(v.second, scale, inverse))};
    });
  } else if (dtype == ACL_INT8) {
    with([](Pair v, float scale) {
      return Codes{encode_integer<8>(v.first / scale), encode_integer<8>(v.second / scale)};
    });
  } else if (dtype == ACL_HIFLOAT8) {
    with([](Pair v, float scale) {
      return HiFloat8Rounding<>::of({v.first / scale, v.second / scale}).codes();
    });
  } else {
    const MinifloatEncoder encoder(minifloat_format(dtype));
    with([encoder](Pair v, float scale) {
      return Codes{encoder(v.first / scale), encoder(v.second / scale)};
    });
  }
}

}  // namespace

void block_quant(const BlockQuantArgs& args) {
  const int64_t width = args.x.columns(), strips = ceil_div(width, kStripWidth);
  const int64_t most = at_most(width, kStripWidth), ahead = args.block_rows * next_row_of(args.x);
  parallel_rows(
      args.scale.rows() * strips, args.block_rows * most, [&](int64_t begin, int64_t end) {
        FloatReader x(args.x, most);
        RowWriter<uint8_t> y(args.y, most);
        RowWriter<float> scales(args.scale, kStripUnits);
        for (int64_t task = begin; task < end; ++task) {
          const int64_t scale_row = task / strips, column = task % strips * kStripWidth;
          const int64_t count = at_most(width - column, kStripWidth);
          const int64_t blocks = ceil_div(count, args.block_columns);
          const Band band = band_in_batch(scale_row, args.batch_rows, args.block_rows);
          alignas(64) float units[kStripUnits] = {};
          for (int64_t row = band.start; row < band.end; ++row) {
            x(row, column, count).visit([&](auto* values) { observe(values, count, units); });
          }
          const bool are_plain = choose_scales(
              args, blocks, units, scales(scale_row, column / args.block_columns, blocks));
          for (int64_t row = band.start; row < band.end; ++row) {
            x(row, column, count).visit([&](auto* values) {
              encode(values, count, units, args.y.dtype(), are_plain, y(row, column, count), ahead);
            });
          }
        }
      });
}

}  // namespace cann::CANN_ISA
