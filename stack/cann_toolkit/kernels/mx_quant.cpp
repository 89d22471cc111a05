#include "kernels/mx_quant.h"

#include "kernels/mx_fused.h"
#include "kernels/row_groups.h"
#include "opdev/device.h"

namespace cann::CANN_ISA {
namespace {

// A block of 32 rows this wide waits in the second-level cache between its two readings.
constexpr int64_t kStripWidth = 4096;

template <class T>
void quantize_rows(const MxQuantArgs& args) {
  const int64_t width = args.x.columns(), pair = 2 * args.recipe.block_size;
  const int64_t step = kStripWidth / pair * pair, per_row = ceil_div(width, step);
  parallel_rows(args.x.rows() * per_row, width / per_row, [&](int64_t begin, int64_t end) {
    RowReader<T> x(args.x, step);
    MxRowWriter write(args.recipe, args.along_rows, step);
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t row = piece / per_row, j = piece % per_row * step, n = at_most(width - j, step);
      write(row, j, x(row, j, n), n, args.x.has_dense_rows() ? step * sizeof(T) : 0);
    }
  });
}

Band band_in_group(int64_t scale_row, const RowGroups& groups, int64_t pair, uint8_t undefined) {
  const auto first_scale_row = [&](int64_t group) { return groups.start(group) / pair + group; };
  if (scale_row >= first_scale_row(groups.count())) return {0, 0, undefined};
  const int64_t group =
      groups.first_where([&](int64_t g) { return first_scale_row(g + 1) > scale_row; });
  if (groups.start(group) == groups.end(group)) return {0, 0, undefined};
  const int64_t start = groups.start(group) + (scale_row - first_scale_row(group)) * pair;
  return {start, at_most(start + pair, groups.end(group))};
}

// Which rows of x each row of the column scales stands for.
class Bands {
 public:
  explicit Bands(const MxQuantArgs& args)
      : args_(args), groups_(RowGroups::from_ends(args.group_ends, args.x.rows())) {
    if (args.groups_cover_x) groups_.require_to_cover(args.x.rows());
  }

  Band operator[](int64_t scale_row) const {
    const int64_t pair = 2 * args_.recipe.block_size;
    return args_.group_ends ? band_in_group(scale_row, groups_, pair, undefined_)
                            : band_in_batch(scale_row, args_.batch_rows, pair);
  }

  void leave_other_rows_undefined() const {
    leave_undefined(args_.along_rows.codes, groups_.covered_rows());
    leave_undefined(args_.along_rows.scales, groups_.covered_rows());
    leave_undefined(args_.down_columns.codes, groups_.covered_rows());
  }

 private:
  const MxQuantArgs& args_;
  const RowGroups groups_;
  const uint8_t undefined_ = undefined_byte(ACL_FLOAT8_E8M0);
};

// One thread's quantiser of a strip of columns. Each row of a block is observed, and then encoded.
class StripWriter {
 public:
  StripWriter(const MxQuantArgs& args, int64_t max_width)
      : args_(args),
        write_row_(args.recipe, args.along_rows, max_width),
        codes_(args.down_columns.codes, max_width),
        scales_(args.down_columns.scales, 2 * max_width),
        columns_(args.recipe, max_width) {}

  void start_band(int64_t scale_row, const Band& band, int64_t column, int64_t width) {
    column_ = column;
    width_ = width;
    pairs_ = scales_(scale_row, 2 * column, 2 * width);
    if (band.start >= band.end) std::memset(pairs_, band.filler, 2 * width);
  }
  void start_block() { columns_.start_block(width_); }
  void observe(int64_t row, Floats values) {
    if (args_.along_rows.codes) write_row_(row, column_, values, width_);
    columns_.observe(values);
  }
  void choose_scales(int slot) { columns_.choose_scales(pairs_, slot); }
  void encode(int64_t row, Floats values, int64_t ahead) {
    const MxRecipe& recipe = args_.recipe;
    columns_.encode(values, codes_(row, recipe.code_bytes(column_), recipe.code_bytes(width_)),
                    ahead);
  }

 private:
  const MxQuantArgs& args_;
  MxRowWriter write_row_;
  RowWriter<uint8_t> codes_, scales_;
  MxColumns columns_;
  int64_t column_ = 0, width_ = 0;
  uint8_t* pairs_ = nullptr;
};

// A task is one strip of one band. Rows of several parts have a strip in each.
class Strips {
 public:
  // Gives the values of a part of a row's strip. The second reading of a row is `again`.
  using Read =
      FunctionRef<Floats(int64_t row, int64_t column, int64_t count, int part, bool again)>;

  Strips(const MxQuantArgs& args, const Bands& bands, int parts)
      : args_(args), bands_(bands), parts_(parts) {}

  int64_t max_width() const { return at_most(part_width_, step_); }

  void in_parallel(RangeBody body) const {
    parallel_rows(args_.down_columns.scales.rows() * per_band_, 2 * block_ * max_width() * parts_,
                  body);
  }

  void quantize(int64_t begin, int64_t end, Read read, int64_t ahead) const {
    StripWriter writers[2] = {{args_, max_width()}, {args_, parts_ > 1 ? max_width() : 0}};
    for (int64_t task = begin; task < end; ++task) {
      const int64_t scale_row = task / per_band_, j = task % per_band_ * step_;
      const int64_t n = at_most(part_width_ - j, step_);
      const Band band = bands_[scale_row];
      for (int p = 0; p < parts_; ++p)
        writers[p].start_band(scale_row, band, p * part_width_ + j, n);
      for (int64_t first = band.start; first < band.end; first += block_) {
        const int64_t last = at_most(first + block_, band.end);
        for (int p = 0; p < parts_; ++p) writers[p].start_block();
        for (int64_t row = first; row < last; ++row) {
          for (int p = 0; p < parts_; ++p) writers[p].observe(row, read(row, j, n, p, false));
        }
        for (int p = 0; p < parts_; ++p) {
          writers[p].choose_scales(first > band.start);
          for (int64_t row = first; row < last; ++row) {
            writers[p].encode(row, read(row, j, n, p, true), ahead);
          }
        }
      }
    }
  }

 private:
  const MxQuantArgs& args_;
  const Bands& bands_;
  const int parts_;
  const int64_t block_ = args_.recipe.block_size, part_width_ = args_.x.columns() / parts_;
  const int64_t step_ = kStripWidth / parts_, per_band_ = ceil_div(part_width_, step_);
};

template <class T>
void quantize_columns(const MxQuantArgs& args, const Bands& bands) {
  const Strips strips(args, bands, 1);
  strips.in_parallel([&](int64_t begin, int64_t end) {
    RowReader<T> x(args.x, strips.max_width());
    const auto read = [&](int64_t row, int64_t j, int64_t n, int, bool) { return x(row, j, n); };
    strips.quantize(begin, end, read, args.recipe.block_size * next_row_of(args.x));
  });
}

Floats as_floats(const uint16_t* values, aclDataType dtype) {
  if (dtype == ACL_BF16) return reinterpret_cast<const BFloat16*>(values);
  return reinterpret_cast<const Half*>(values);
}

void fuse_rows(const MxQuantArgs& args, int parts, FunctionRef<void(MxRun)> on_thread) {
  const int64_t part_width = args.x.columns() / parts;
  parallel_pieces(args.x.rows(), part_width, false, [&](const Pieces& pieces) {
    MxRowWriter write(args.recipe, args.along_rows, kTile);
    alignas(64) uint16_t tiles[2][kTile];
    on_thread([&](MxFill fill) {
      for_each_tile(pieces, [&](int64_t row, int64_t j, int64_t n) {
        fill(row, j, n, {{tiles[0], tiles[1]}});
        for (int p = 0; p < parts; ++p) {
          write(row, p * part_width + j, as_floats(tiles[p], args.x.dtype()), n);
        }
      });
    });
  });
}

void fuse_columns(const MxQuantArgs& args, int parts, FunctionRef<void(MxRun)> on_thread) {
  const Bands bands(args);
  const Strips strips(args, bands, parts);
  const int64_t stride = round_up(strips.max_width(), kMxBlock);
  strips.in_parallel([&](int64_t begin, int64_t end) {
    const Scratch<uint16_t> block(kMxBlock * parts * stride);
    on_thread([&](MxFill fill) {
      const auto read = [&](int64_t row, int64_t j, int64_t n, int part, bool again) {
        // The rows of a block are consecutive, so each has a place of its own.
        uint16_t* values = &block[row % kMxBlock * parts * stride];
        for (int64_t done = 0; !again && part == 0 && done < n; done += kTile) {
          uint16_t* tile = values + done;
          fill(row, j + done, at_most(n - done, kTile), {{tile, tile + (parts - 1) * stride}});
        }
        return as_floats(values + part * stride, args.x.dtype());
      };
      strips.quantize(begin, end, read, 0);
    });
  });
  bands.leave_other_rows_undefined();
}

}  // namespace

void mx_quant(const MxQuantArgs& args) {
  const Bands bands(args);
  if (args.x.columns() == 0) return;
  with_float_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    args.down_columns.codes ? quantize_columns<T>(args, bands) : quantize_rows<T>(args);
  });
  bands.leave_other_rows_undefined();
}

void quantize_fused(const MxQuantArgs& args, int parts, FunctionRef<void(MxRun)> on_thread) {
  if (args.x.columns() == 0) return;
  (args.down_columns.codes ? fuse_columns : fuse_rows)(args, parts, on_thread);
}

}  // namespace cann::CANN_ISA
