#include "quant_max.h"

#include "kernels/row_groups.h"
#include "kernels/scaled_cast.h"
#include "kernels/tiles.h"

namespace cann::CANN_ISA {
namespace {

// One pass over x. With `peaks` it raises each group's, and with `factors` it writes y.
template <class T>
void visit_groups(const QuantMaxArgs& args, const RowGroups& groups, float* peaks,
                  const float* factors) {
  const int64_t total = args.x.columns(), width = total / args.rows;
  parallel_rows(ceil_div(total, kTile), kTile, [&](int64_t first_tile, int64_t end_tile) {
    RowReader<T> x(args.x, kTile);
    RowWriter<uint8_t> y(args.y, kTile);
    const int64_t end = at_most(end_tile * kTile, total);
    for (int64_t j = first_tile * kTile; j < end;) {
      const int64_t group = groups.group_of(j / width),
                    stop = at_most(groups.end(group) * width, end);
      float peak = 0;
      for (int64_t n; j < stop; j += n) {
        n = at_most(stop - j, kTile);
        const T* values = x(0, j, n);
        if (factors) {
          scaled_cast(values, n, Scaling::times(factors[group]), args.y.dtype(), y(0, j, n),
                      kTile * sizeof(T));
        }
        if (peaks) peak = greater_peak(peak, peak_of(values, n));
      }
      if (peaks) raise_shared_peak(peaks[group], peak);
    }
  });
}

template <class T>
void quantize_groups(const QuantMaxArgs& args, const RowGroups& groups) {
  const Scratch<float> peaks(groups.count()), factors(groups.count());
  for (int64_t g = 0; g < groups.count(); ++g) {
    peaks[g] = 0;
    if (args.scale) factors[g] = args.scale.at<float>(g);
  }
  const bool has_values = args.x.columns() > 0;
  if (has_values) visit_groups<T>(args, groups, peaks.get(), args.scale ? factors.get() : nullptr);
  for (int64_t g = 0; g < groups.count(); ++g) args.amax.at<T>(g) = narrow<T>(peaks[g]);
  if (args.scale) return;
  for (int64_t g = 0; g < groups.count(); ++g) {
    factors[g] = peaks[g] == 0 ? 0 : args.top / peaks[g];
    args.y_scale.at<float>(g) = peaks[g] / args.top;
  }
  if (has_values) visit_groups<T>(args, groups, nullptr, factors.get());
}

}  // namespace

void quant_max(const QuantMaxArgs& args) {
  const RowGroups groups = RowGroups::from_ends(args.group_ends, args.rows, "group_list");
  groups.require_to_cover(args.rows);
  with_float_type(args.x.dtype(),
                  [&](auto type) { quantize_groups<decltype(type)>(args, groups); });
}

}  // namespace cann::CANN_ISA
