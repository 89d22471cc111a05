// The register-tiled micro-kernels.
#include "cube/engine.h"

#include <algorithm>
#include <utility>

#include "cube/multiply_add.h"
#include "simd/memory.h"
#include "soft_npu/hardware.h"
#include "soft_npu/host.h"

namespace cann::CANN_ISA::cube {
namespace {

struct Extensions {
  bool bfloat16_dot = false, int8_dot = false;
};

// The dot products that this build can encode and this CPU runs.
Extensions usable_extensions() {
  [[maybe_unused]] const softNpuCpuFeatures& cpu = *softNpuGetCpuFeatures();
  Extensions found;
#ifdef CUBE_BFLOAT16_DOT
  found.bfloat16_dot = cpu.avx512Bf16;
#endif
#ifdef CUBE_INT8_DOT
  found.int8_dot = kLanes == 16 ? cpu.avx512Vnni : cpu.avxVnni;
#endif
  return found;
}

constexpr int64_t kLineWords = 16;

struct Tile {
  const char* left;
  int64_t row_bytes;
  const Word* right;
  int64_t right_stride;
  Word* sums;
  int64_t sums_stride, words;
  bool accumulate;
  // Each step of the depth fetches an address. After every `run` steps, the address jumps.
  uintptr_t prefetch = 0, prefetch_step = 0, prefetch_jump = 0;
  int64_t run = words;
};

template <Engine kEngine, int kRows, int kVectors>
void multiply_tile(const Tile& tile) {
  const int64_t row_bytes = tile.row_bytes;
  const int64_t right_stride = tile.right_stride, sums_stride = tile.sums_stride;
  Word* const out = tile.sums;
  VecF sums[kRows][kVectors] = {};
  const auto for_each_sum = [&](auto visit) CANN_INLINE_LAMBDA {
    Word* row = out;
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r, row += sums_stride) {
      asm volatile("" : "+r"(row));  // Or the compiler saves every sum's address across the loop.
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) visit(sums[r][v], row + v * kLanes);
    }
  };
  if (tile.accumulate) {
    for_each_sum([](VecF& sum, Word* place) CANN_INLINE_LAMBDA { sum = load_raw<VecF>(place); });
  }
  const char* left = tile.left;
  const Word* right = tile.right;
  uintptr_t prefetch = tile.prefetch;
  const uintptr_t prefetch_step = tile.prefetch_step;
  const auto step = [&](int k) CANN_INLINE_LAMBDA {
    VecF columns[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v)
      columns[v] = load_raw<VecF>(right + k * kPanelWidth + v * kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      const VecF word = from_bits(splat(load_raw<Word>(left + r * row_bytes + k * sizeof(Word))));
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = multiply_add<kEngine>(word, columns[v], sums[r][v]);
      }
    }
  };
  for (int64_t done = 0; done < tile.words; done += tile.run, prefetch += tile.prefetch_jump) {
    int64_t remaining = std::min(tile.run, tile.words - done);
    // With 12 products to a step, the loop's own instructions are a fifth of all. That shows when
    // the core's other thread takes half of the issue slots.
    if constexpr (kLanes == 8 && kRows >= 4 && kVectors == 2) {
      for (; right_stride == kPanelWidth && remaining >= 4; remaining -= 4) {
        __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
        step(0), step(1);
        __builtin_prefetch(reinterpret_cast<const void*>(prefetch + 2 * prefetch_step), 0, 2);
        step(2), step(3);
        prefetch += 4 * prefetch_step, left += 4 * sizeof(Word), right += 4 * kPanelWidth;
      }
    }
    for (; remaining > 0; --remaining) {
      __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
      step(0);
      prefetch += prefetch_step, left += sizeof(Word), right += right_stride;
    }
  }
  for_each_sum([](VecF& sum, Word* place) CANN_INLINE_LAMBDA { store_raw(place, sum); });
}

CANN_INLINE void fetch(Place place, int64_t rows, int64_t columns) {
  const char* const first = static_cast<const char*>(place.data);
  for (int64_t at = 0; at < columns * place.element_bytes; at += kLineWords * sizeof(Word)) {
    // A short tile fetches its last row again, which costs less than a loop of its own length.
#pragma GCC unroll 6
    for (int64_t row = 0; row < kTileRows; ++row) {
      __builtin_prefetch(first + std::min(row, rows - 1) * place.row_bytes + at, 0, 3);
    }
  }
}

// Gives the tile its share of the stretches, one for each run of its steps.
CANN_INLINE void take_stretches(Stretches& stretches, Tile& tile) {
  // The unrolled loop fetches on every second step, and takes four steps at once.
  constexpr int64_t kMostStep = kLanes == 8 ? 32 : 64;
  constexpr int64_t kUnrolled = 4;
  const int64_t least_run = round_up(ceil_div(stretches.bytes, kMostStep), kUnrolled);
  tile.run = std::max(tile.words / stretches.in_each_tile / kUnrolled * kUnrolled, least_run);
  tile.prefetch = stretches.next;
  tile.prefetch_step = std::min(ceil_div(stretches.bytes, tile.run - 1), kMostStep);
  tile.prefetch_jump = stretches.stride - tile.run * tile.prefetch_step;
  const int64_t taken = std::max<int64_t>(tile.words / tile.run, 1);
  stretches.next += taken * stretches.stride;
  stretches.count -= taken;
}

using TileKernel = void (*)(const Tile&);

// Entry (rows - 1) * kTileVectors + vectors - 1 is for a tile of that size.
template <Engine kEngine, int... kIndex>
const TileKernel* kernels_of(std::integer_sequence<int, kIndex...>) {
  static constexpr TileKernel kKernels[] = {
      multiply_tile<kEngine, kIndex / kTileVectors + 1, kIndex % kTileVectors + 1>...};
  return kKernels;
}

const TileKernel* kernels_of(Engine engine) {
  constexpr auto kSizes = std::make_integer_sequence<int, kTileRows * kTileVectors>{};
#ifdef CUBE_BFLOAT16_DOT
  if (engine == Engine::kBFloat16x2) return kernels_of<Engine::kBFloat16x2>(kSizes);
#endif
#ifdef CUBE_INT8_DOT
  if (engine == Engine::kInt8x4) return kernels_of<Engine::kInt8x4>(kSizes);
  if (engine == Engine::kUint8x4) return kernels_of<Engine::kUint8x4>(kSizes);
#endif
  if constexpr (kHasSmallByteEngine) {
    if (engine == Engine::kUint8x4Small) return kernels_of<Engine::kUint8x4Small>(kSizes);
  }
  if (engine == Engine::kInt16x2) return kernels_of<Engine::kInt16x2>(kSizes);
  return kernels_of<Engine::kFloat32>(kSizes);
}

CANN_INLINE void for_each_tile(Engine engine, LeftWords left, RightWords right, Sums sums,
                               int64_t rows, int64_t columns, int64_t words, bool accumulate,
                               const Ahead& ahead, const FinishTile* finish) {
  const TileKernel* kernels = kernels_of(engine);
  // Memory keeps up with any slower pace, so the later tiles are free to fetch the left operand.
  constexpr int64_t kMostShares = 22, kPanelBytes = kPanelWidth * sizeof(Word);
  const int64_t shares =
      std::clamp(ahead.all_rows / kTileRows, ceil_div(kPanelWidth, kLineWords), kMostShares);
  const int64_t step = ahead.right ? ceil_div(kPanelBytes, shares) : 0;
  // Narrower tiles are finished several at a time, or the calls would cost a quarter of a short
  // sum.
  constexpr int64_t kFinishWidth = 64;
  alignas(64) Word own[kTileRows * kFinishWidth];
  const bool reuses = finish != nullptr && !accumulate;
  Tile tile{nullptr,      left.row_bytes, nullptr,
            right.stride, nullptr,        reuses ? kFinishWidth : sums.stride,
            words,        accumulate};
  for (int64_t row = 0, height; row < rows; row += height) {
    // A tile of one or two rows waits on its own sums, so the last two tiles share their rows.
    const int64_t rest = rows - row;
    height = rest <= kTileRows ? rest : rest <= kTileRows + 2 ? (rest + 1) / 2 : kTileRows;
    tile.left = static_cast<const char*>(left.data) + row * left.row_bytes;
    for (int64_t column = 0; column < columns; column += kPanelWidth) {
      const int64_t width = columns - column < kPanelWidth ? columns - column : kPanelWidth;
      tile.right = static_cast<const Word*>(right.data) + column / kPanelWidth * right.panel_stride;
      const int64_t waiting = column & (kFinishWidth - 1);
      tile.sums =
          reuses ? own + waiting : static_cast<Word*>(sums.data) + row * sums.stride + column;
      // Each tile of a panel takes a share of the next panel.
      const int64_t skip = (ahead.first_row + row + kTileRows - 1) / kTileRows * step;
      tile.run = words;
      const bool fetches_packed = ahead.right != nullptr && skip < kPanelBytes;
      if (!fetches_packed && ahead.left_source != nullptr && ahead.left_source->count > 0) {
        take_stretches(*ahead.left_source, tile);
      } else if (ahead.right_source != nullptr && ahead.right_source->count > 0) {
        take_stretches(*ahead.right_source, tile);
      } else if (fetches_packed) {
        tile.prefetch = reinterpret_cast<uintptr_t>(ahead.right) + skip * words +
                        column / kPanelWidth * right.panel_stride * sizeof(Word);
        tile.prefetch_step = step;
      } else if (column == 0 && left.row_bytes == words * int64_t{sizeof(Word)}) {
        tile.prefetch = reinterpret_cast<uintptr_t>(tile.left) + height * left.row_bytes;
        tile.prefetch_step = kTileRows * sizeof(Word);
      } else {
        tile.prefetch = reinterpret_cast<uintptr_t>(&tile), tile.prefetch_step = 0;
      }
      if (ahead.places.out.data) fetch(ahead.places.out.from(row, column), height, width);
      if (ahead.places.addend.data) fetch(ahead.places.addend.from(row, column), height, width);
      kernels[(height - 1) * kTileVectors + (width - 1) / kLanes](tile);
      if (finish && (waiting + width == kFinishWidth || column + width == columns)) {
        (*finish)({row, height}, {column - waiting, waiting + width},
                  {tile.sums - waiting, tile.sums_stride});
      }
    }
  }
}

}  // namespace

Engine engine_for(aclDataType dtype) {
  static const Extensions cpu = usable_extensions();
  if (dtype == ACL_INT8) return cpu.int8_dot ? Engine::kInt8x4 : Engine::kInt16x2;
  const bool native = dtype == ACL_BF16 && cpu.bfloat16_dot && !softNpuIsDeterministic();
  return native ? Engine::kBFloat16x2 : Engine::kFloat32;
}

void multiply_words(Engine engine, LeftWords left, RightWords right, Sums sums, int64_t rows,
                    int64_t columns, int64_t words, bool accumulate, const Ahead& ahead) {
  Word* const out = static_cast<Word*>(sums.data);
  if (words == 0) {
    for (int64_t row = 0; row < rows && !accumulate; ++row) {
      std::memset(out + row * sums.stride, 0, round_up(columns, kLanes) * sizeof(Word));
    }
    return;
  }
  for_each_tile(engine, left, right, sums, rows, columns, words, accumulate, ahead, nullptr);
}

void multiply_and_finish(Engine engine, LeftWords left, RightWords right, Sums sums, int64_t rows,
                         int64_t columns, int64_t words, bool accumulate, const Ahead& ahead,
                         FinishTile finish) {
  for_each_tile(engine, left, right, sums, rows, columns, words, accumulate, ahead, &finish);
}

}  // namespace cann::CANN_ISA::cube
