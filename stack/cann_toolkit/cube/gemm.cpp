// A block of the right operand is packed to stay in the second-level cache, and the left one's rows
// pass over it in strips. Threads share no panel, so they never wait for each other.
#include "cube/gemm.h"

#include <unistd.h>

#include <algorithm>

#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA::cube {
namespace {

// A multiple of kTileRows and of kLanes, so that neither tiles nor transposes have a rest.
constexpr int64_t kStripRows = 48;
// Packing the right block once for this many rows costs 1%; more would only enlarge the sums.
constexpr int64_t kMaxBlockRows = 1152;
// With nothing to pack, a block's left rows and sums may as well stay in the second-level cache.
constexpr int64_t kMaxPackedBlockRows = 288;
// A tile's six left rows of this many words leave half of the first-level cache to the rest.
constexpr int64_t kMaxBlockWords = 1024;
// Whole panels on every instruction set, and whole pairs of MX blocks for an epilogue.
constexpr int64_t kGranule = 64;
// The sums of a strip this narrow stay in the first-level cache, so one epilogue takes them all.
constexpr int64_t kMostStripColumns = 160;
// Up to here, reading the right operand takes longer than multiplying it.
constexpr int64_t kFewRows = 12;
// About 4 microseconds of work, which is what waking a thread costs.
constexpr double kProductsPerThread = 1 << 18;

int64_t right_block_words() {
  static const int64_t cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return std::clamp<int64_t>(cache > 0 ? cache : 512 << 10, 256 << 10, 1 << 20) / 2 / sizeof(Word);
}

// The least multiple of `unit` that cuts `total` into `parts` parts or fewer.
int64_t even_share(int64_t total, int64_t parts, int64_t unit) {
  return round_up(std::max<int64_t>(ceil_div(total, std::max<int64_t>(parts, 1)), 1), unit);
}

// Reading an element costs about as much as eight products.
double cost_of(Sizes sizes) { return (sizes.rows + 8.0) * sizes.columns * sizes.depth; }

// Cuts a length into parts of whole units, which differ by one unit at most.
class Cuts {
 public:
  Cuts(int64_t length, int64_t parts, int64_t unit)
      : length_(length),
        unit_(unit),
        units_(ceil_div(length, unit)),
        parts_(std::min(parts, units_)) {}

  int64_t parts() const { return parts_; }
  int64_t longest() const { return ceil_div(units_, parts_) * unit_; }
  Span operator[](int64_t part) const {
    const int64_t start = units_ * part / parts_ * unit_;
    return {start, std::min(units_ * (part + 1) / parts_ * unit_, length_) - start};
  }

 private:
  int64_t length_, unit_, units_, parts_;
};

struct Blocks {
  Cuts rows, columns;
  int64_t depth;
};

// Threads that share the rows each read all the weights. Threads that share the columns each fetch
// half of the left operand, and of their next one, from the other's cache. That is several times
// slower than reading weights, which are fetched ahead.
bool should_keep_rows(Sizes sizes) {
  constexpr double kSlowness = 4;
  const double exchanged = sizes.rows * (sizes.depth + sizes.columns / 2.0);
  return kSlowness * exchanged > static_cast<double>(sizes.depth) * sizes.columns;
}

struct BlockLimits {
  int64_t words, depth_words;  // Of the right operand's block.
  int64_t rows;
};

BlockLimits limits_of(const Operand& left, bool packs_right) {
  const int64_t room = right_block_words();
  // Weights that were packed ahead share the cache with their next block and the left rows.
  if (!packs_right) return {room / 4, kMaxBlockWords / 2, kMaxPackedBlockRows};
  // A left operand that must be transposed is so for each block, so those are wide and shallow.
  if (!left.along_depth) return {room, kMaxBlockWords / 4, kMaxBlockRows};
  // The other half of the room is for what the next block is packed from.
  return {room / 2, std::min(kMaxBlockWords, room / 2 / kGranule), kMaxBlockRows};
}

Blocks choose_blocks(Engine engine, Sizes sizes, int threads, const Operand& left,
                     const Operand* unpacked) {
  const int64_t per_word = elements_per_word(engine);
  const BlockLimits limits = limits_of(left, unpacked != nullptr);
  int64_t most_depth = limits.depth_words * per_word, most_columns = 0;
  if (sizes.rows <= kFewRows && unpacked != nullptr) {
    // Long runs of memory for the prefetcher, and a block that stays in the first-level cache.
    constexpr int64_t kMostColumns = 1024, kLeastWords = 8;
    const int64_t width = std::min(round_up(sizes.columns, kGranule), kMostColumns);
    const int64_t words_across = kMostColumns / width * kLeastWords;
    most_depth = (unpacked->along_depth ? kMaxBlockWords : words_across) * per_word;
    most_columns = unpacked->along_depth ? kGranule : kMostColumns;
  }
  const int64_t depth = most_depth < kGranule
                            ? most_depth
                            : even_share(sizes.depth, ceil_div(sizes.depth, most_depth), kGranule);
  if (most_columns == 0) {
    most_columns = std::clamp<int64_t>(limits.words / words_in(engine, depth) / kGranule * kGranule,
                                       kGranule, 512);
  }

  int64_t column_parts = ceil_div(sizes.columns, most_columns);
  int64_t row_parts = ceil_div(sizes.rows, limits.rows);
  // Cutting the columns repeats no packing of the right operand, so rows are cut mostly where the
  // columns do not share evenly.
  const int64_t granules = ceil_div(sizes.columns, kGranule);
  // With fewer rows than this for each thread, packed weights take longer to read than to multiply.
  const bool rows_repay_reading =
      unpacked || granules < threads || sizes.rows >= threads * kStripRows;
  const bool uneven = granules % threads != 0 && granules < 8 * threads && rows_repay_reading;
  if ((uneven || (!unpacked && should_keep_rows(sizes))) &&
      sizes.rows >= threads * kStripRows / 2) {
    row_parts = round_up(row_parts, threads);
  } else if (row_parts % threads != 0) {
    column_parts = round_up(column_parts, threads);
  }
  return {{sizes.rows, row_parts, kTileRows}, {sizes.columns, column_parts, kGranule}, depth};
}

// Engine::kInt8x4 adds 128 to the right operand, and so 128 times its row's total to each sum.
void remove_int8_offset(LeftWords left, int64_t rows, int64_t words, Sums sums, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    const auto* line = static_cast<const char*>(left.data) + row * left.row_bytes;
    VecI totals{};
    for_each_step<4 * kLanes>(4 * words, [&](int64_t k, auto lanes) {
      const VecU four = load_raw<VecU>(line + k, lanes);
      for (int shift = 0; shift < 32; shift += 8) totals += (VecI)(four << shift) >> 24;
    });
    const VecU excess = (VecU)fold_lanes(totals, [](VecI a, VecI b) { return a + b; }) << 7;
    Word* out = static_cast<Word*>(sums.data) + row * sums.stride;
    for (int64_t j = 0; j < columns; j += kLanes)
      store_raw(out + j, load_raw<VecU>(out + j) - excess);
  }
}

// The memory that a block of an operand is packed from, to be fetched during `tiles` tiles.
Stretches source_of(const Operand* operand, Span outer, Span depth, int64_t tiles) {
  const Matrix* const source = operand ? operand->source() : nullptr;
  if (!source || !source->has_dense_rows() || !source->row_axis().is_uniform()) return {};
  if (outer.count <= 0 || depth.count <= 0) return {};
  const Span lines = operand->along_depth ? outer : depth;
  const Span part = operand->along_depth ? depth : outer;
  return {reinterpret_cast<uintptr_t>(source->address(lines.start, part.start)), lines.count,
          part.count * source->element_size(), source->row_axis().stride(),
          ceil_div(lines.count, tiles)};
}

struct Product {
  Engine engine;
  const LeftPart* left;
  const Operand* right;
  const PackedWeights* weights;
  Sizes sizes;
  Epilogue epilogue;
  const Places& places;
};

// One thread's buffers.
class Worker {
 public:
  Worker(const Product& product, Sizes block)
      : product_(product),
        block_(block),
        one_pass_(product.sizes.depth <= std::min(block.depth, product.left[0].depth)),
        strip_(product.engine),
        panels_(product.right ? block.columns * words_in(product.engine, block.depth) : 0),
        sums_((one_pass_ ? kStripRows : block.rows) * block.columns) {}

  // `afterwards` is the columns that this thread is likely to take next.
  void multiply_block(Span rows, Span columns, Span afterwards) {
    const int64_t depth = product_.sizes.depth;
    const LeftPart* left = product_.left;
    int64_t k = 0;
    int64_t left_start = 0;
    do {
      if (k > 0 && k == left_start + left->depth) {
        left_start = k;
        ++left;
      }
      const Span part{k, std::min(block_.depth, left_start + left->depth - k)};
      const RightWords right = right_words(columns, part);
      const bool last = k + part.count == depth;
      const Span next_columns = last ? afterwards : columns;
      const int64_t next_k = last ? 0 : k + part.count;
      const void* const upcoming =
          product_.weights ? right_words(next_columns, {next_k, 0}).data : nullptr;
      const int64_t panels = ceil_div(columns.count, kPanelWidth);
      Stretches right_source =
          source_of(rows.count > kFewRows ? product_.right : nullptr, next_columns,
                    {next_k, std::min(block_.depth, depth - next_k)},
                    ceil_div(rows.count, kTileRows) * panels);
      for (int64_t row = 0, height; row < rows.count; row += height) {
        // A last strip of a few rows would make a poor tile, so it takes some from the one before.
        const int64_t rest = rows.count - row;
        height = rest <= kStripRows              ? rest
                 : rest < kStripRows + kTileRows ? kStripRows - kTileRows
                                                 : kStripRows;
        const Span strip{rows.start + row, height};
        Word* sums = &sums_[one_pass_ ? 0 : row * block_.columns];
        const Span left_depth{k - left_start, part.count};
        const Span next_strip{strip.start + height, std::min(kStripRows, rest - height)};
        Stretches left_source =
            source_of(left->operand->along_depth ? nullptr : left->operand, next_strip, left_depth,
                      kStripRows / kTileRows / 2 * panels);
        Ahead ahead{upcoming, row, rows.count, {}, &left_source, &right_source};
        if (last) {
          ahead.places.out = product_.places.out.from(strip.start, columns.start);
          ahead.places.addend = product_.places.addend.from(strip.start, columns.start);
        }
        const LeftWords words = strip_.left_in_place_or_packed(*left->operand, strip, left_depth);
        multiply_strip(strip, columns, part, words, right, {sums, block_.columns}, ahead, last);
      }
      k += part.count;
    } while (k < depth);
  }

 private:
  RightWords right_words(Span columns, Span depth) {
    const Engine engine = product_.engine;
    if (product_.weights) {
      return product_.weights->words_from(columns.start, words_in(engine, depth.start));
    }
    const int64_t panel_stride = words_in(engine, depth.count) * kPanelWidth;
    if (depth.count > 0) {
      pack_columns(engine, *product_.right, columns, depth, panels_.get(), kPanelWidth,
                   panel_stride);
    }
    return {panels_.get(), kPanelWidth, panel_stride};
  }

  void multiply_strip(Span rows, Span columns, Span depth, LeftWords left, RightWords right,
                      Sums sums, const Ahead& ahead, bool last) {
    const Engine engine = product_.engine;
    const int64_t words = words_in(engine, depth.count);
    if (ahead.places.out.data && product_.places.by_tile && columns.count > kMostStripColumns &&
        words > 0 && engine != Engine::kInt8x4) {
      return multiply_and_finish(engine, left, right, sums, rows.count, columns.count, words,
                                 depth.start > 0, ahead, [&](Span down, Span across, Sums tile) {
                                   product_.epilogue({{rows.start + down.start, down.count},
                                                      {columns.start + across.start, across.count},
                                                      static_cast<Word*>(tile.data),
                                                      tile.stride});
                                 });
    }
    multiply_words(engine, left, right, sums, rows.count, columns.count, words, depth.start > 0,
                   ahead);
    if (engine == Engine::kInt8x4) remove_int8_offset(left, rows.count, words, sums, columns.count);
    if (last) product_.epilogue({rows, columns, static_cast<Word*>(sums.data), sums.stride});
  }

  const Product& product_;
  const Sizes block_;
  const bool one_pass_;  // Then a strip's sums are finished at once, and their buffer is reused.
  PackedBlock strip_;
  Scratch<Word> panels_, sums_;
};

void run(const Product& product) {
  const Sizes sizes = product.sizes;
  if (sizes.rows == 0 || sizes.columns == 0) return;
  const double worth = cost_of(sizes) / kProductsPerThread;
  const int threads = worth < 2 ? 1 : static_cast<int>(std::min<double>(worth, thread_count()));
  const Blocks blocks =
      choose_blocks(product.engine, sizes, threads, *product.left->operand, product.right);
  const int64_t across = blocks.columns.parts(), tasks = across * blocks.rows.parts();
  parallel_ranges(tasks, threads, [&](NextTask next) {
    Worker worker(product, {blocks.rows.longest(), blocks.columns.longest(), blocks.depth});
    for (int64_t task; (task = next()) >= 0;) {
      worker.multiply_block(blocks.rows[task / across], blocks.columns[task % across],
                            blocks.columns[(task + 1) % across]);
    }
  });
}

}  // namespace

void multiply(Engine engine, const Operand& left, const Operand& right, Sizes sizes,
              Epilogue epilogue, const Places& places) {
  const LeftPart whole{&left, sizes.depth};
  run({engine, &whole, &right, nullptr, sizes, epilogue, places});
}

void multiply(const Operand& left, const PackedWeights& right, Sizes sizes, Epilogue epilogue,
              const Places& places) {
  const LeftPart whole{&left, sizes.depth};
  multiply(&whole, right, sizes, epilogue, places);
}

void multiply(const LeftPart* left, const PackedWeights& right, Sizes sizes, Epilogue epilogue,
              const Places& places) {
  run({right.engine(), left, nullptr, &right, sizes, epilogue, places});
}

void for_each_product(int64_t count, FunctionRef<Sizes(int64_t)> sizes_of,
                      FunctionRef<void(int64_t)> product) {
  if (count == 1) return product(0);
  const Scratch<double> costs(count);
  double total = 0;
  for (int64_t i = 0; i < count; ++i) total += costs[i] = cost_of(sizes_of(i));
  const int threads = total < 2 * kProductsPerThread ? 1 : thread_count();
  // The last small one then delays its thread by a sixteenth of its share at most.
  const double most = std::max(total / threads / 16, 4 * kProductsPerThread);
  for (int64_t i = 0; i < count; ++i) {
    if (costs[i] > most) product(i);
  }
  parallel_tasks(count, threads, [&](NextTask next) {
    for (int64_t i; (i = next()) >= 0;) {
      if (costs[i] <= most) product(i);
    }
  });
}

Places places_of(const Matrix& out) {
  if (!out.has_dense_rows() || !out.row_axis().is_uniform()) return {};
  return {{out.address(0, 0), out.row_axis().stride(), out.element_size()}, {}, /*by_tile=*/false};
}

void store_result(const Result& result, const Matrix& out) {
  with_float_type(out.dtype(), [&](auto type) {
    RowWriter<decltype(type)> writer(out, result.columns.count);
    for (int64_t row = 0; row < result.rows.count; ++row) {
      const float* from = result.row(row);
      auto* to = writer(result.rows.start + row, result.columns.start, result.columns.count);
      for_each_vector(result.columns.count,
                      [&](int64_t j, auto lanes) { store(to + j, load(from + j, lanes), lanes); });
    }
  });
}

}  // namespace cann::CANN_ISA::cube
