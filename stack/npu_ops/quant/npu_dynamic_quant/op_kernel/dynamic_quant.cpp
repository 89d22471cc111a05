#include "dynamic_quant.h"

#include "kernels/row_groups.h"
#include "kernels/row_quant.h"
#include "opdev/device.h"

namespace cann::CANN_ISA {
namespace {

using Source = RowQuantizer::Source;

// Calls visit(quantizer, row, source) for each row that is in a group, on all threads.
template <class T>
void for_each_row(const DynamicQuantArgs& args, const RowGroups& groups,
                  FunctionRef<void(RowQuantizer&, int64_t, Source)> visit) {
  parallel_rows(groups.covered_rows(), args.x.columns(), [&](int64_t begin, int64_t end) {
    RowQuantizer quantizer(args.y, args.dtype, args.x.columns());
    RowReader<T> x(args.x, quantizer.max_count()),
        smooth(args.smooth_scales, quantizer.max_count());
    const int64_t next_row = next_row_of(args.x);
    for (int64_t row = begin; row < end; ++row) {
      visit(quantizer, row, [&](int64_t column, int64_t n, float* tile) {
        const T* values = x(row, column, n);
        if (!args.smooth_scales) return Stretch{values, peak_of(values, n), next_row};
        const T* factors = smooth(groups.group_of(row), column, n);
        return fill_tile<T>(tile, n, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
          prefetch_pair(values + j, next_row);
          return load_pair(values + j, lanes) * load_pair(factors + j, lanes);
        });
      });
    }
  });
}

template <class T>
void quantize_rows(const DynamicQuantArgs& args, const RowGroups& groups) {
  const auto scaling_for = [&](int64_t index, float peak) {
    return Scaling::over(args.scale.at<float>(index) = peak / args.largest);
  };
  if (args.mode == ScalePer::kToken) {
    return for_each_row<T>(args, groups, [&](RowQuantizer& quantizer, int64_t row, Source source) {
      quantizer.quantize(row, source, [&](float peak) { return scaling_for(row, peak); });
    });
  }
  float peak = 0;
  for_each_row<T>(args, groups, [&](RowQuantizer& quantizer, int64_t, Source source) {
    raise_shared_peak(peak, quantizer.peak(source));
  });
  const Scaling scaling = scaling_for(0, peak);
  for_each_row<T>(args, groups, [&](RowQuantizer& quantizer, int64_t row, Source source) {
    quantizer.cast(row, source, scaling);
  });
}

// The greatest and the least value, lane by lane. A NaN makes the greatest NaN for good.
struct Range {
  CANN_INLINE void include(VecF value) { include(value, value); }
  CANN_INLINE void include(VecF other_high, VecF other_low) {
    high = other_high == other_high ? max(other_high, high) : other_high;
    low = min(other_low, low);
  }

  VecF high = splat(-kInfinity), low = splat(kInfinity);
};

// y = value / scale + offset maps a range onto all the codes.
struct Mapping {
  CANN_INLINE Mapping(const DynamicQuantArgs& args, const Range& range)
      // Which zero is the greatest depends on the width of a vector. Adding 0 hides that.
      : scale((range.high - range.low + 0.0f) * (1.0f / (args.largest - args.least))),
        offset(args.largest - range.high / scale) {}

  VecF scale, offset;
};

// Every lane gets the range of the whole stretch.
Range range_of(const Stretch& stretch, int64_t count) {
  if (stretch.peak != stretch.peak) return {splat(kNaN), splat(kNaN)};
  Range range;
  stretch.values.visit([&](auto* values) {
    for_each_vector(count, [&](int64_t j, auto lanes) {
      const VecF value = load(values + j, lanes);
      range.high = where_covered(lanes, max(value, range.high), range.high);
      range.low = where_covered(lanes, min(value, range.low), range.low);
    });
  });
  return {splat(max_of_lanes(range.high)), splat(-max_of_lanes(-range.low))};
}

Range range_of_row(RowQuantizer& quantizer, Source source) {
  Range range;
  quantizer.for_each_stretch([&](int64_t j, int64_t n) {
    const Range part = range_of(source(j, n, quantizer.tile()), n);
    range.include(part.high, part.low);
  });
  return range;
}

void cast_mapped(RowQuantizer& quantizer, int64_t row, Source source, const Mapping& mapping) {
  const auto mapped = [&](int64_t column, int64_t n, float* tile) {
    source(column, n, tile).values.visit([=](auto* values) {
      for_each_vector(n, [=](int64_t j, auto lanes) {
        store(tile + j, load(values + j, lanes) / mapping.scale + mapping.offset, lanes);
      });
    });
    return Stretch{tile, kNaN};
  };
  quantizer.cast(row, mapped, Scaling::times(1.0f));
}

template <class T>
void quantize_rows_with_offset(const DynamicQuantArgs& args, const RowGroups& groups) {
  const auto mapping_for = [&](int64_t index, const Range& range) {
    const Mapping mapping(args, range);
    args.scale.at<float>(index) = mapping.scale[0];
    args.offset.at<float>(index) = mapping.offset[0];
    return mapping;
  };
  if (args.mode == ScalePer::kToken) {
    return for_each_row<T>(args, groups, [&](RowQuantizer& quantizer, int64_t row, Source source) {
      cast_mapped(quantizer, row, source, mapping_for(row, range_of_row(quantizer, source)));
    });
  }
  const Scratch<float> highs(args.x.rows()), lows(args.x.rows());
  for_each_row<T>(args, groups, [&](RowQuantizer& quantizer, int64_t row, Source source) {
    const Range range = range_of_row(quantizer, source);
    highs[row] = range.high[0];
    lows[row] = range.low[0];
  });
  Range whole;
  for (int64_t row = 0; row < args.x.rows(); ++row)
    whole.include(splat(highs[row]), splat(lows[row]));
  const Mapping mapping = mapping_for(0, whole);
  for_each_row<T>(args, groups, [&](RowQuantizer& quantizer, int64_t row, Source source) {
    cast_mapped(quantizer, row, source, mapping);
  });
}

// Narrow enough that two threads share a matrix of 2048 columns, and rows still fill half a page.
constexpr int64_t kChannelStrip = 1024;

template <class ForEachValue>
void choose_channel_scales(const DynamicQuantArgs& args, ForEachValue for_each_value, int64_t count,
                           float* scales) {
  alignas(64) float peaks[kChannelStrip] = {};
  for (int64_t i = 0; i < args.batch_rows; ++i) {
    for_each_value(i, [&peaks](int64_t j, auto, VecF v) CANN_INLINE_LAMBDA {
      store_raw(peaks + j, max(load_raw<VecI>(peaks + j), (VecI)abs(v)));
    });
  }
  for_each_vector(count, [&](int64_t j, auto lanes) {
    store(scales + j, load(peaks + j) / args.largest, lanes);
  });
}

template <class ForEachValue>
void choose_channel_mappings(const DynamicQuantArgs& args, ForEachValue for_each_value,
                             int64_t count, float* scales, float* offsets) {
  Range ranges[kChannelStrip / kLanes];
  for (int64_t i = 0; i < args.batch_rows; ++i) {
    for_each_value(i, [&ranges](uint64_t j, auto, VecF v)
                          CANN_INLINE_LAMBDA { ranges[j / kLanes].include(v); });
  }
  for_each_vector(count, [&](int64_t j, auto lanes) {
    const Mapping mapping(args, ranges[j / kLanes]);
    store(scales + j, mapping.scale, lanes);
    store(offsets + j, mapping.offset, lanes);
  });
}

template <class T>
void quantize_channels(const DynamicQuantArgs& args) {
  const int64_t width = args.x.columns(), strips = ceil_div(width, kChannelStrip);
  const int64_t rows = args.batch_rows, most = at_most(width, kChannelStrip);
  const int64_t ahead = 2 * next_row_of(args.x);
  parallel_rows(args.scale.rows() * strips, rows * most, [&](int64_t begin, int64_t end) {
    RowQuantizer quantizer(args.y, args.dtype, width);
    RowReader<T> x(args.x, most);
    RowWriter<float> scale_writer(args.scale, most), offset_writer(args.offset, most);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t batch = task / strips, column = task % strips * kChannelStrip;
      const int64_t n = at_most(width - column, kChannelStrip);
      // Calls use(j, lanes, values) along one row of the strip.
      const auto for_each_value = [&](int64_t i, auto use) {
        const T* values = x(batch * rows + i, column, n);
        const float factor = args.smooth_scales ? widen(args.smooth_scales.at<T>(i)) : 1.0f;
        for_each_vector(n, [=](int64_t j, auto lanes) {
          prefetch_pair(values + j, ahead);
          use(j, lanes, load(values + j, lanes) * factor);
        });
      };
      float *scales = scale_writer(batch, column, n), *tile = quantizer.tile();
      float* offsets = args.offset ? offset_writer(batch, column, n) : nullptr;
      offsets ? choose_channel_mappings(args, for_each_value, n, scales, offsets)
              : choose_channel_scales(args, for_each_value, n, scales);
      for (int64_t i = 0; i < rows; ++i) {
        for_each_value(i, [=](int64_t j, auto lanes, VecF v) CANN_INLINE_LAMBDA {
          v /= load(scales + j, lanes);
          store(tile + j, offsets ? v + load(offsets + j, lanes) : v, lanes);
        });
        quantizer.write(batch * rows + i, column, {tile, kNaN}, n, Scaling::times(1.0f));
      }
    }
  });
}

}  // namespace

void dynamic_quant(const DynamicQuantArgs& args) {
  const RowGroups groups = RowGroups::from_ends(args.group_ends, args.x.rows());
  if (args.x.rows() == 0 || args.x.columns() == 0) {
    args.offset.fill_rows(0, args.offset.rows(), 0);
    return args.scale.fill_rows(0, args.scale.rows(), 0);
  }
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    if (args.mode == ScalePer::kChannel) return quantize_channels<T>(args);
    args.offset ? quantize_rows_with_offset<T>(args, groups) : quantize_rows<T>(args, groups);
  });
  if (!args.group_ends) return;
  leave_undefined(args.y, groups.covered_rows());
  leave_undefined(args.scale, groups.covered_rows());
  leave_undefined(args.offset, groups.covered_rows());
}

}  // namespace cann::CANN_ISA
