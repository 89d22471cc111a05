// Sums and extremes of floats along one axis. The order of a sum depends only on the shape.
#include <algorithm>

#include "opdev/parallel.h"
#include "opdev/scratch.h"
#include "ops/kernels/float_io.h"
#include "ops/kernels/general.h"
#include "ops/kernels/ranks.h"

namespace cann::CANN_ISA {
namespace {

// A long axis is folded in pieces, and those in their turn. So threads can share it, and no lane
// adds more than 256 terms in a row.
constexpr int64_t kPieceAlong = 256 * kSumLanes, kPieceDown = 96;
constexpr int64_t kBand = 1024;  // Columns whose totals stay in the first-level cache.

struct Sum {
  CANN_INLINE VecF start() const { return VecF{}; }
  CANN_INLINE VecF add(VecF total, VecF x) const { return total + x; }
  CANN_INLINE VecF finish(VecF total) const { return total / divisor; }

  template <class T>
  CANN_INLINE float along(const T* x, int64_t count) const {
    return accumulate(count,
                      [=](VecF sum, int64_t j, auto lanes) { return sum + load(x + j, lanes); }) /
           divisor;
  }

  float divisor;
};

// Its totals are ranks. The least value is the greatest of the negated ones.
struct Extreme {
  CANN_INLINE VecF start() const { return (VecF)rank_of(splat(-kInfinity)); }
  CANN_INLINE VecF add(VecF total, VecF x) const {
    return (VecF)max((VecI)total, rank_of(x * sign));
  }
  CANN_INLINE VecF finish(VecF total) const { return value_of_rank((VecI)total) * sign; }

  template <class T>
  CANN_INLINE float along(const T* x, int64_t count) const {
    // Ranking every element would cost more. Read as integers, the greatest float is the greatest
    // if it is positive and the least if all are negative, and a negative NaN is the top unsigned.
    const VecI nothing = (VecI)splat(-kInfinity);
    VecI most = nothing;
    VecI least = nothing;
    VecU top = (VecU)nothing;
    for_each_vector(count, [&](int64_t j, auto lanes) {
      const VecI bits = where_covered(lanes, (VecI)(load(x + j, lanes) * sign), nothing);
      most = max(most, bits);
      least = min(least, bits);
      top = max(top, (VecU)bits);
    });
    const VecI ranks = max(max(rank_of((VecF)most), rank_of((VecF)least)), rank_of((VecF)top));
    return finish((VecF)splat(max_of_lanes(ranks)))[0];
  }

  float sign;
};

template <class T, class Fold>
void fold_down(const Fold fold, const T* x, int64_t rows, int64_t stride, int64_t width,
               float* totals) {
  for_each_vector(width, [=](int64_t j, auto) { store(totals + j, fold.start()); });
  constexpr int64_t kRows = 8;  // For each trip of a total through the registers.
  for (int64_t row = 0; row < rows; row += kRows, x += kRows * stride) {
    for_each_vector(width, [=, count = std::min(kRows, rows - row)](int64_t j, auto lanes) {
      VecF total = load(totals + j);
      for (int64_t i = 0; i < count; ++i) total = fold.add(total, load(x + i * stride + j, lanes));
      store(totals + j, total);
    });
  }
  for_each_vector(width,
                  [=](int64_t j, auto) { store(totals + j, fold.finish(load(totals + j))); });
}

// y is [outer, pieces, inner].
template <class T, class Fold>
void fold_pieces(const Fold fold, const T* x, ops::AxisSplit split, int64_t piece, int64_t pieces,
                 const Tensor& y) {
  const int64_t length = split.length, inner = split.inner, bands = ceil_div(inner, kBand);
  const int64_t cost = std::min(piece, length) * std::min(inner, kBand) + kLanes;
  parallel_rows(split.outer * pieces * bands, cost, [&](int64_t begin, int64_t end) {
    alignas(64) float totals[kBand];
    for (int64_t task = begin, waiting = 0; task < end; ++task) {
      const int64_t part = bands == 1 ? task : task / bands, column = (task - part * bands) * kBand;
      const int64_t outer = pieces == 1 ? part : part / pieces;
      const int64_t first = (part - outer * pieces) * piece,
                    count = std::min(piece, length - first);
      const T* from = x + (outer * length + first) * inner + column;
      if (inner > 1) {
        const int64_t width = std::min(kBand, inner - column);
        fold_down(fold, from, count, inner, width, totals);
        write_floats(totals, y, part * inner + column, width);
        continue;
      }
      totals[waiting++] = fold.along(from, count);
      if (waiting == kBand || task + 1 == end)
        write_floats(totals, y, task + 1 - waiting, waiting), waiting = 0;
    }
  });
}

template <class T>
int64_t extreme_along(const T* x, int64_t count, float sign, bool last) {
  VecI best = splat(INT32_MIN), at{};
  for_each_vector(count, [&](int64_t j, auto lanes) {
    const VecI rank = rank_by_value(load(x + j, lanes) * sign);
    const VecI wins = where_covered(lanes, last ? rank >= best : rank > best, VecI{});
    at = wins ? splat(static_cast<int32_t>(j)) : at;
    best = max(best, where_covered(lanes, rank, best));
  });
  at += lane_index();
  const int32_t chosen =
      max_of_lanes(best == max_of_lanes(best) ? (last ? at : -at) : splat(INT32_MIN));
  return last ? chosen : -chosen;
}

template <class T>
void extremes_down(const T* x, const ArgExtremeArgs& args, float sign, int64_t width, int64_t* to) {
  alignas(64) int32_t best[kBand], at[kBand];
  std::fill_n(best, round_up(width, kLanes), INT32_MIN);
  std::fill_n(at, round_up(width, kLanes), 0);
  for (int32_t row = 0; row < args.split.length; ++row, x += args.split.inner) {
    for_each_vector(width, [&, x, row, sign, last = args.last](int64_t j, auto lanes) {
      const VecI rank = rank_by_value(load(x + j, lanes) * sign), old = load_raw<VecI>(best + j);
      store_raw(at + j, (last ? rank >= old : rank > old) ? splat(row) : load_raw<VecI>(at + j));
      store_raw(best + j, max(rank, old));
    });
  }
  std::copy_n(at, width, to);
}

}  // namespace

void fold_floats(const FoldArgs& args) {
  const ops::AxisSplit split = args.split;
  if (split.lines() == 0) return;
  const int64_t piece = split.inner == 1 ? kPieceAlong : kPieceDown,
                pieces = std::max<int64_t>(ceil_div(split.length, piece), 1);
  const Scratch<float> room(pieces > 1 ? split.lines() * pieces : 0);
  const Tensor parts = Tensor::over(room.get(), ACL_FLOAT, {split.outer, pieces, split.inner});
  const Tensor& out = pieces > 1 ? parts : args.y;
  with_float_type(args.x.dtype, [&](auto type) {
    const auto* x = ops::data_of<decltype(type)>(args.x);
    if (args.kind == FoldArgs::kSum)
      return fold_pieces(Sum{pieces > 1 ? 1 : args.divisor}, x, split, piece, pieces, out);
    fold_pieces(Extreme{args.kind == FoldArgs::kMax ? 1.0f : -1.0f}, x, split, piece, pieces, out);
  });
  if (pieces > 1) fold_floats({{parts, args.y, {parts.shape, 1}}, args.kind, args.divisor});
}

void find_extremes(const ArgExtremeArgs& args) {
  const int64_t length = args.split.length, inner = args.split.inner,
                bands = ceil_div(inner, kBand);
  const float sign = args.greatest ? 1 : -1;
  int64_t* const y = ops::data_of<int64_t>(args.y);
  parallel_rows(args.split.outer * bands, length * std::min(inner, kBand),
                [&](int64_t begin, int64_t end) {
                  with_float_type(args.x.dtype, [&](auto type) {
                    const auto* x = ops::data_of<decltype(type)>(args.x);
                    for (int64_t task = begin; task < end; ++task) {
                      if (inner == 1) {
                        y[task] = extreme_along(x + task * length, length, sign, args.last);
                        continue;
                      }
                      const int64_t outer = task / bands, column = task % bands * kBand;
                      extremes_down(x + outer * length * inner + column, args, sign,
                                    std::min(kBand, inner - column), y + outer * inner + column);
                    }
                  });
                });
}

}  // namespace cann::CANN_ISA
