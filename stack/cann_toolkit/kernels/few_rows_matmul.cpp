#include "kernels/few_rows_matmul.h"

#include <algorithm>
#include <cmath>

#include "kernels/block_factors.h"
#include "kernels/scaled_matmul.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using cube::FewRowsKernel;
using cube::Span;
using cube::Word;

// Beyond these, packing pays. It does so later for floats, whose packed form is four times larger.
constexpr int64_t kMostIntegerRows = 16;
constexpr int64_t kMostFloatRows = 24;
// Every tile's width divides this, as does the 64 that an epilogue's columns start at.
constexpr int64_t kWholeTiles = 384;
// About 4 microseconds of work, which is what waking a thread costs.
constexpr int64_t kProductsPerThread = 1 << 19;

// The left operand as the kernel reads it, with zeros up to whole tiles and steps.
class ArrangedRows {
 public:
  ArrangedRows(const FewRowsKernel& kernel, const cube::Operand& left, cube::Sizes sizes,
               int64_t group_steps)
      : kernel_(kernel),
        rows_(round_up(sizes.rows, kernel.rows)),
        steps_(ceil_div(sizes.depth, kernel.step)),
        groups_(ceil_div(steps_, group_steps)),
        words_(rows_ * steps_ * kernel.step_words()),
        totals_(rows_ * groups_),
        excesses_(rows_) {
    const bool integers = kernel.has_integer_sums();
    const int64_t element_size = integers ? 1 : sizeof(float);
    const int64_t step_bytes = kernel.step * element_size;
    cube::PackedBlock block(integers ? cube::Engine::kInt8x4 : cube::Engine::kFloat32);
    const cube::LeftWords plain = block.as_left(left, {0, sizes.rows}, {0, sizes.depth});
    const Scratch<char> line(steps_ * step_bytes);
    for (int64_t row = 0; row < rows_; ++row) {
      const int64_t bytes = row < sizes.rows ? sizes.depth * element_size : 0;
      if (bytes > 0)
        std::memcpy(line.get(), static_cast<const char*>(plain.data) + row * plain.row_bytes,
                    bytes);
      std::memset(line.get() + bytes, 0, steps_ * step_bytes - bytes);
      Word* const first =
          words(row - row % kernel.rows, 0) + row % kernel.rows * kernel.step_words();
      for (int64_t step = 0, stride = kernel.rows * kernel.step_words(); step < steps_; ++step)
        kernel.arrange_step(&line[step * step_bytes], first + step * stride);
      integers ? add_up_integers(row, line.get()) : add_up_floats(row, line.get(), group_steps);
    }
  }

  int64_t rows() const { return rows_; }
  int64_t steps() const { return steps_; }
  bool is_finite() const { return is_finite_; }
  // `row` starts a tile.
  Word* words(int64_t row, int64_t step) const {
    return &words_[(row * steps_ + step * kernel_.rows) * kernel_.step_words()];
  }
  float* totals(int64_t row, int64_t group) const {
    return &totals_[row * groups_ + group * kernel_.rows];
  }
  // What the weights' bias adds to each integer sum of a row.
  Word excess(int64_t row) const { return excesses_[row]; }

 private:
  void add_up_integers(int64_t row, const char* line) {
    VecU total{};
    for (int64_t k = 0; k < steps_ * kernel_.step; k += kLanes)
      total += (VecU)extend(load_raw<Vector<int8_t>>(line + k));
    excesses_[row] = fold_lanes(total, [](VecU a, VecU b) { return a + b; })[0] * kernel_.bias();
  }

  void add_up_floats(int64_t row, const char* line, int64_t group_steps) {
    const float* const values = reinterpret_cast<const float*>(line);
    const int64_t in_tile = row % kernel_.rows;
    for (int64_t group = 0; group < groups_; ++group) {
      const int64_t end = std::min((group + 1) * group_steps, steps_) * kernel_.step;
      VecF sum{};
      for (int64_t k = group * group_steps * kernel_.step; k < end; k += kLanes)
        sum += load(values + k);
      const float total = sum_of_lanes(sum);
      totals(row - in_tile, group)[in_tile] = total;
      is_finite_ &= std::isfinite(total);
    }
  }

  const FewRowsKernel& kernel_;
  int64_t rows_, steps_, groups_;
  Scratch<Word> words_;
  Scratch<float> totals_;
  Scratch<Word> excesses_;
  bool is_finite_ = true;
};

struct Product {
  const FewRowsKernel& kernel;
  const ArrangedRows& left;
  const Matrix& lines;  // Of bytes.
  const BlockScales& blocks;
  cube::Sizes sizes;
  int64_t group_depth, group_steps;
};

// One thread's buffers.
class Worker {
 public:
  Worker(const Product& product, int64_t most_columns)
      : product_(product),
        kernel_(product.kernel),
        stride_(round_up(most_columns, kWholeTiles) + kLanes),
        tile_lines_(kernel_.along_depth ? kernel_.columns : cube::kBandLines),
        tile_bytes_((kernel_.along_depth ? product.left.steps() * kernel_.step : kernel_.columns) *
                    kernel_.bits / 8),
        groups_(kernel_.along_depth ? ceil_div(product.sizes.depth, product.group_depth) : 1),
        sums_(product.left.rows() * stride_),
        spare_(tile_lines_ * tile_bytes_),
        factors_(product.blocks, stride_, groups_, !kernel_.along_depth) {}

  cube::Result multiply(Span columns) {
    std::fill_n(sums_.get(), product_.left.rows() * stride_, 0);
    kernel_.along_depth ? multiply_along(columns) : multiply_across(columns);
    for (int64_t row = 0; row < product_.sizes.rows && kernel_.has_integer_sums(); ++row) {
      Word* const sums = &sums_[row * stride_];
      kernel_.order_sums(sums, columns.count);
      const Word excess = product_.left.excess(row);
      for (int64_t j = 0; j < columns.count; j += kLanes)
        store_raw(sums + j, load_raw<VecU>(sums + j) - excess);
    }
    return {{0, product_.sizes.rows}, columns, sums_.get(), stride_};
  }

 private:
  void multiply_along(Span columns) {
    factors_.load(columns, {0, groups_});
    for (int64_t j = 0; j < columns.count; j += kernel_.columns)
      multiply_tile(columns.start + j, 0, j, 0, nullptr);
  }

  void multiply_across(Span columns) {
    const int64_t stride = product_.lines.row_axis().stride();
    const Span bytes{columns.start * kernel_.bits / 8, columns.count * kernel_.bits / 8};
    for (int64_t step = 0; step < product_.left.steps(); ++step) {
      const int64_t k = step * cube::kBandLines;
      if (k % product_.group_depth == 0) factors_.load(columns, {k / product_.group_depth, 1});
      const auto band = reinterpret_cast<uintptr_t>(product_.lines.address(k, bytes.start));
      cube::BandFetcher next_band{band + cube::kBandLines * stride, stride, bytes.count};
      for (int64_t j = 0; j < columns.count; j += kernel_.columns) {
        multiply_tile(k, bytes.start + j * kernel_.bits / 8, j, step, &next_band);
      }
    }
  }

  // A tile may reach beyond the end of a line. What it finds there meets zeros, or goes to sums
  // that nobody reads. Only one that would reach beyond the last line's end needs a copy.
  void find_codes(int64_t line, int64_t byte, cube::FewRowsTile& tile) const {
    const Matrix& lines = product_.lines;
    const int64_t stride = lines.row_axis().stride();
    const int64_t lines_after = lines.rows() - line - tile_lines_;
    tile.codes = &lines.at<uint8_t>(line, byte);
    tile.line_bytes = stride;
    tile.ahead = tile_lines_ * stride;
    if (lines_after >= 0 && byte + tile_bytes_ <= lines_after * stride + lines.columns()) return;
    std::memset(spare_.get(), 0, tile_lines_ * tile_bytes_);
    for (int64_t i = 0; i < std::min(tile_lines_, lines.rows() - line); ++i) {
      std::memcpy(&spare_[i * tile_bytes_], tile.codes + i * stride,
                  std::min(tile_bytes_, lines.columns() - byte));
    }
    tile.codes = spare_.get();
    tile.line_bytes = tile_bytes_;
  }

  CANN_INLINE void multiply_tile(int64_t line, int64_t byte, int64_t column, int64_t step,
                                 cube::BandFetcher* next_band) const {
    cube::FewRowsTile tile;
    find_codes(line, byte, tile);
    tile.steps = product_.left.steps();
    tile.group_steps = product_.group_steps;
    tile.factors = factors_.from(column, 0);
    cube::BandFetcher idle{reinterpret_cast<uintptr_t>(tile.codes), 0, 0};
    for (int64_t row = 0; row < product_.left.rows(); row += kernel_.rows) {
      tile.left = product_.left.words(row, step);
      tile.left_totals = product_.left.totals(row, step);
      tile.sums = {&sums_[row * stride_ + column], stride_};
      tile.next_band = row == 0 ? next_band : &idle;
      kernel_.multiply(tile);
    }
  }

  const Product& product_;
  const FewRowsKernel& kernel_;
  const int64_t stride_, tile_lines_, tile_bytes_, groups_;
  Scratch<Word> sums_;
  Scratch<uint8_t> spare_;
  BlockFactors factors_;
};

// Across the depth, wide tasks read long runs of memory, but their sums must stay in the cache.
int64_t task_columns(const Product& product, int threads) {
  const bool along = product.kernel.along_depth;
  const int64_t most = along ? kWholeTiles : product.sizes.rows <= 4 ? 4096 : 2048;
  const int64_t tasks = round_up(ceil_div(product.sizes.columns, most), threads);
  const int64_t unit = along ? 64 : std::max(64, product.kernel.columns);
  return round_up(ceil_div(product.sizes.columns, tasks), unit);
}

}  // namespace

bool multiply_few_rows(cube::Engine engine, const cube::Operand& left, const Tensor& weights,
                       const BlockScales& blocks, cube::Sizes sizes, cube::Epilogue epilogue) {
  const int64_t most_rows = left.dtype == ACL_INT8 ? kMostIntegerRows : kMostFloatRows;
  if (!is_integer_code(weights.dtype) || sizes.rows > most_rows || sizes.depth == 0) return false;
  const Lines lines = lines_of(weights);
  const Axis& line_axis = lines.matrix.row_axis();
  if (!lines.matrix.has_dense_rows() || !line_axis.is_uniform() || line_axis.stride() < 0)
    return false;
  const bool has_groups = blocks.scale && blocks.depth < sizes.depth;
  if (has_groups && blocks.depth % cube::kBandLines != 0) return false;

  const FewRowsKernel kernel =
      cube::few_rows_kernel(engine, cann::bits_of(weights.dtype), lines.along_depth, sizes.rows);
  const int64_t group_depth = has_groups ? blocks.depth : round_up(sizes.depth, kernel.step);
  const int64_t group_steps = lines.along_depth ? group_depth / kernel.step : 1;
  const ArrangedRows rows(kernel, left, sizes, group_steps);
  // The offsets are multiplied apart from the codes, where two infinities could make a NaN.
  if (!rows.is_finite()) return false;

  const Product product{kernel, rows, lines.matrix, blocks, sizes, group_depth, group_steps};
  // Decoding a weight costs about as much as seven products.
  const int64_t worth = (sizes.rows + 7) * sizes.columns * sizes.depth / kProductsPerThread;
  const int threads = worth < 2 ? 1 : static_cast<int>(std::min<int64_t>(worth, thread_count()));
  const int64_t width = task_columns(product, threads);
  parallel_ranges(ceil_div(sizes.columns, width), threads, [&](NextTask next) {
    Worker worker(product, width);
    for (int64_t task; (task = next()) >= 0;)
      epilogue(worker.multiply({task * width, std::min(width, sizes.columns - task * width)}));
  });
  return true;
}

}  // namespace cann::CANN_ISA
