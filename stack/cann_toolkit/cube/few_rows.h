// Micro-kernels for a few rows times int8 or int4 weights. Each weight is used so few times that
// packing it would cost more than the product, so these decode the weights where they lie.
#pragma once

#include "cube/engine.h"

namespace cann::CANN_ISA::cube {

// A weight stands for (code + offset) * scale. Either may be null; an offset needs a scale.
struct Factors {
  const float *scale, *offset;
  int64_t outer_stride, group_stride;
};

// A kernel whose lines run across the depth takes this many of them, which share their factors.
inline constexpr int64_t kBandLines = 32;

// Fetches a band of lines in the order of memory. Its tiles read down the lines, an order in which
// memory is several times slower. The addresses need not be valid.
struct BandFetcher {
  static constexpr int kCacheLine = 64;

  template <int kCacheLines>
  CANN_INLINE void fetch() {
#pragma GCC unroll 4
    for (int i = 0; i < kCacheLines; ++i, at += kCacheLine) {
      __builtin_prefetch(reinterpret_cast<const void*>(line + at), 0, 2);
    }
    if (at < length) return;
    at = 0;
    line += line_bytes;
  }

  uintptr_t line;
  int64_t line_bytes, length, at = 0;
};

struct FewRowsTile {
  const Word* left;  // [steps][rows][step_words], as arrange_step leaves each.
  const uint8_t* codes;
  int64_t line_bytes;
  int64_t ahead;  // Along the depth: the bytes from a code to the one that is fetched meanwhile.
  BandFetcher* next_band;  // Across it: advanced by as many bytes as the tile reads.
  // Along the depth there are many steps, in groups that share their factors. Across it, one.
  int64_t steps, group_steps;
  Factors factors;
  const float* left_totals;  // [groups][rows]: the sum of each group of `left`, for the offsets.
  // Float, or int32 for the integer engines. Kernels across the depth add to them; the others set
  // them. An integer sum is too large by `bias` times the total of its left row.
  Sums sums;
};

struct FewRowsKernel {
  Engine engine;
  int bits;
  bool along_depth;
  int rows, columns;  // Of a tile. They divide 8 and 384.
  int step;           // In elements of the depth.
  void (*multiply)(const FewRowsTile&);

  bool has_integer_sums() const { return engine >= Engine::kInt16x2; }
  int step_words() const { return step / (has_integer_sums() ? 4 : elements_per_word(engine)); }
  int bias() const { return 1 << (bits - 1); }

  // Puts one step of a left row, float32 or int8, in the order that the weights are decoded in.
  void arrange_step(const void* elements, Word* to) const;
  // Puts a finished row of sums, of whole tiles, in the order of its columns.
  void order_sums(Word* sums, int64_t count) const;
};

// For weights of `bits` bits, and a left operand of `rows` rows in all.
FewRowsKernel few_rows_kernel(Engine engine, int bits, bool along_depth, int64_t rows);

}  // namespace cann::CANN_ISA::cube
