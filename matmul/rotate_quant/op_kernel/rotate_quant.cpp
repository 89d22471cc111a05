#include "rotate_quant.h"

#include "cube/pack.h"
#include "kernels/row_groups.h"
#include "kernels/row_quant.h"
#include "opdev/device.h"
#include "simd/peaks.h"

namespace cann::CANN_ISA {
namespace {

// One thread's products. A run is the K elements of a row that one rotation multiplies.
class Rotator {
 public:
  Rotator(const RotateQuantArgs& args, cube::Engine engine) : args_(args), engine_(engine) {}

  int64_t max_rows() const { return max_rows_; }
  const float* row(int64_t index) const { return &sums_[index * stride_]; }

  void rotate(int64_t group, cube::Span rows) {
    if (group != group_) pack(group);
    if (stacks_runs_)
      return multiply(runs_operand_, {rows.start * runs_, rows.count * runs_}, 0, 0, run_);
    // In this order, since a product writes whole vectors, and so into the place of the next.
    for (int64_t b = 0; b < runs_; ++b)
      multiply(rows_operand_, rows, b * run_, b % matrices_, stride_);
  }

 private:
  void pack(int64_t group) {
    group_ = group;
    for (int64_t b = 0; b < matrices_; ++b) {
      const cube::PlainOperand matrix(
          args_.rotations.selected(0, group).selected(0, b).transposed(0, 1));
      cube::pack_columns(engine_, matrix, {0, run_}, {0, run_}, &packed_[b * matrix_words_],
                         panel_width_, words_ * panel_width_);
    }
  }

  void multiply(const cube::Operand& x, cube::Span lines, int64_t column, int64_t matrix,
                int64_t stride) {
    const cube::RightWords right{&packed_[matrix * matrix_words_], panel_width_,
                                 words_ * panel_width_};
    cube::multiply_words(engine_, left_.left_in_place_or_packed(x, lines, {column, run_}), right,
                         {&sums_[column], stride}, lines.count, run_, words_, false);
  }

  // Enough lines for a product to repay reading its rotation.
  static constexpr int64_t kLeastLines = 4 * cube::kTileRows;

  const RotateQuantArgs& args_;
  const cube::Engine engine_;
  const int64_t width_ = args_.x.shape[-1], run_ = args_.rotations.shape[-1], runs_ = width_ / run_;
  const int64_t matrices_ = args_.rotations.shape[1], words_ = cube::words_in(engine_, run_);
  const int64_t panel_width_ = at_most(round_up(run_, kLanes), cube::kPanelWidth);
  const int64_t matrix_words_ = round_up(run_, panel_width_) * words_;
  // Runs that share a rotation are the lines of one product, which reads x in the order of memory.
  const bool stacks_runs_ = matrices_ == 1 && run_ % kLanes == 0;
  const int64_t max_rows_ = stacks_runs_ ? ceil_div(kLeastLines, runs_) : kLeastLines / 2;
  const int64_t stride_ = stacks_runs_ ? width_ : round_up(width_, kLanes) + kLanes;
  const cube::PlainOperand rows_operand_{Matrix(args_.x), true};
  const cube::PlainOperand runs_operand_{Matrix(args_.x.split(-1, runs_)), true};
  cube::PackedBlock left_{engine_};
  const Scratch<cube::Word> packed_{matrices_ * matrix_words_};
  const Scratch<float> sums_{max_rows_ * stride_};
  int64_t group_ = -1;
};

// Clamps each block to alpha times its peak. That limit is a bfloat16 too.
[[gnu::noinline, gnu::flatten]] void clamp_blocks(BFloat16* tile, int count, float alpha) {
  const int blocks = count / kMxBlock;
  alignas(64) float limits[kTile / kMxBlock];
  for (int b = 0; b < blocks; b += kLanes) {
    store(limits + b,
          round_to<BFloat16>(block_peaks<kMxBlock>(tile + b * kMxBlock, blocks - b) * alpha));
  }
  for (int j = 0; j < count; j += 2 * kLanes) {
    const float limit = limits[j / kMxBlock];
    const Pair v = load_pair(tile + j, Full{});
    store_pair(tile + j, {clamp(v.first, -limit, limit), clamp(v.second, -limit, limit)}, Full{});
  }
}

// Calls quantize(row, its rotated values) for the rows [begin, end).
void for_each_rotated_row(Rotator& rotator, const RowGroups& groups, int64_t begin, int64_t end,
                          FunctionRef<void(int64_t, const float*)> quantize) {
  for (int64_t first = begin, count; first < end; first += count) {
    const int64_t group = groups.group_of(first);
    count = at_most(at_most(groups.end(group), end) - first, rotator.max_rows());
    rotator.rotate(group, {first, count});
    for (int64_t i = 0; i < count; ++i) quantize(first + i, rotator.row(i));
  }
}

// The distance from `from` to an element of x, for the quantisers to prefetch it.
int64_t bytes_to(const Matrix& x, int64_t row, int64_t column, const void* from) {
  return reinterpret_cast<uintptr_t>(x.address(at_most(row, x.rows() - 1), column)) -
         reinterpret_cast<uintptr_t>(from);
}

void quantize_to_integers(const RotateQuantArgs& args, Rotator& rotator, const RowGroups& groups,
                          int64_t begin, int64_t end) {
  const Matrix x(args.x);
  const float largest = args.integer == ACL_INT8 ? 127 : 7;
  RowQuantizer quantizer(args.y.codes, args.integer, x.columns());
  for_each_rotated_row(rotator, groups, begin, end, [&](int64_t row, const float* z) {
    const Stretch stretch{z, peak_of(z, x.columns()), bytes_to(x, row + rotator.max_rows(), 0, z)};
    const float scale = args.y.scales.at<float>(row) = stretch.peak / largest;
    quantizer.write(row, 0, stretch, x.columns(), Scaling::over(scale));
  });
}

void quantize_to_mx(const RotateQuantArgs& args, Rotator& rotator, const RowGroups& groups,
                    int64_t begin, int64_t end) {
  const Matrix x(args.x);
  const float alpha = args.alpha ? float_at(args.alpha, 0) : 0;
  MxRowWriter write(args.recipe, args.y, kTile);
  alignas(64) BFloat16 tile[kTile];
  for_each_rotated_row(rotator, groups, begin, end, [&](int64_t row, const float* z) {
    for (int64_t column = 0; column < x.columns(); column += kTile) {
      const int64_t n = at_most(x.columns() - column, kTile);
      for (int64_t j = 0; j < n; j += 2 * kLanes)
        store_pair(tile + j, load_even_odd(z + column + j, Full{}), Full{});
      if (alpha > 0 && alpha < 1) clamp_blocks(tile, n, alpha);
      write(row, column, tile, n, bytes_to(x, row + rotator.max_rows(), column, tile));
    }
  });
}

}  // namespace

void rotate_quant(const RotateQuantArgs& args) {
  const int64_t width = args.x.shape[-1], rows = args.x.numel() / width;
  const RowGroups groups = args.list_has_counts
                               ? RowGroups::from_counts(args.group_list, rows)
                               : RowGroups::from_ends(args.group_list, rows, "group_list");
  const cube::Engine engine = cube::engine_for(args.x.dtype);
  parallel_rows(groups.covered_rows(), 2 * width, [&](int64_t begin, int64_t end) {
    Rotator rotator(args, engine);
    (args.integer == ACL_DT_UNDEFINED ? quantize_to_mx : quantize_to_integers)(args, rotator,
                                                                               groups, begin, end);
  });
  leave_undefined(args.y.codes, groups.covered_rows());
  leave_undefined(args.y.scales, groups.covered_rows());
}

}  // namespace cann::CANN_ISA
