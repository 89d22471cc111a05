// The Cube unit's instructions. Each multiplies 32-bit words, which hold one, two or four
// consecutive elements along the depth (K), so one panel layout and one loop serve them all.
#pragma once

#include "acl/acl_base.h"
#include "opdev/function_ref.h"
#include "simd/vector.h"

namespace cann::CANN_ISA::cube {

using Word = uint32_t;

enum class Engine {
  kFloat32,     // One fma after another along the depth: the same bits everywhere.
  kBFloat16x2,  // Treats subnormal numbers as zero.
  kInt16x2,     // int8, widened. Sums are int32.
  kInt8x4,      // The instruction wants one side unsigned, so the right one is packed plus 128.
  kUint8x4,     // The same with the left one's bytes read as unsigned, which needs no offset.
  // The same for x86 CPUs without that instruction. It adds pairs of products in 16 bits, so the
  // right one's values must lie within kMostSmallByte of zero.
  kUint8x4Small,
};

inline constexpr int kMostSmallByte = 64;
inline constexpr bool kHasSmallByteEngine = kLanes >= 8;

constexpr int elements_per_word(Engine engine) {
  return engine == Engine::kFloat32 ? 1 : engine >= Engine::kInt8x4 ? 4 : 2;
}

// The fastest engine that this CPU has, and that determinism allows, for operands whose values are
// all exact in `dtype`. Call it on the launching thread, which has the context.
Engine engine_for(aclDataType dtype);

// A tile of sums fills the registers, less those for one row of the right panel and a broadcast.
inline constexpr int kTileRows = 6;
#if defined(CANN_ISA_AVX512) || defined(CANN_ISA_NEON)
inline constexpr int kTileVectors = 4;
#else
inline constexpr int kTileVectors = 2;
#endif
inline constexpr int kPanelWidth = kTileVectors * kLanes;

// Word (row, k) is at data + row * row_bytes + 4 * k. It need not be aligned.
struct LeftWords {
  const void* data;
  int64_t row_bytes;
};

// Word (k, column) is data[column / kPanelWidth * panel_stride + k * stride + column %
// kPanelWidth]. The default panel stride makes that a plain row-major matrix.
struct RightWords {
  const void* data;
  int64_t stride;
  int64_t panel_stride = kPanelWidth;
};

// Row-major float32, or int32 for the integer engines.
struct Sums {
  void* data;
  int64_t stride;
};

// A row-major matrix of the product's shape, which the caller will read or write next.
struct Place {
  const void* data = nullptr;
  int64_t row_bytes = 0, element_bytes = 0;

  Place from(int64_t row, int64_t column) const {
    if (data == nullptr) return {};
    return {static_cast<const char*>(data) + row * row_bytes + column * element_bytes, row_bytes,
            element_bytes};
  }
};

struct Places {
  Place out, addend;
  bool by_tile = true;  // Whether the epilogue has so little to set up that it can take each tile.
};

// Equal stretches of memory at equal steps, which are fetched a few at a time.
struct Stretches {
  uintptr_t next = 0;
  int64_t count = 0, bytes = 0, stride = 0;
  int64_t in_each_tile = 0;
};

// What to fetch from memory while the multipliers are busy.
struct Ahead {
  const void* right = nullptr;  // The next right operand, in the same layout.
  // The fetching is spread over `all_rows`, of which this call's start at `first_row`.
  int64_t first_row = 0, all_rows = 0;
  Places places{};
  // What the next strip of the left operand will be packed from, and in place of `right` the same
  // for that. Each tile takes from the first that has any left.
  Stretches *left_source = nullptr, *right_source = nullptr;
};

// sums = left * right, or sums += with `accumulate`, on this thread. It reads and writes whole
// vectors, so `right` and `sums` have room for `columns` rounded up to kLanes.
void multiply_words(Engine engine, LeftWords left, RightWords right, Sums sums, int64_t rows,
                    int64_t columns, int64_t words, bool accumulate, const Ahead& ahead = {});

struct Span {
  int64_t start, count;
};

// The same, but each tile goes to finish(rows, columns, its sums) as soon as it is made, while it
// is in the first-level cache. `sums` is only read, and only with `accumulate`.
using FinishTile = FunctionRef<void(Span rows, Span columns, Sums sums)>;
void multiply_and_finish(Engine engine, LeftWords left, RightWords right, Sums sums, int64_t rows,
                         int64_t columns, int64_t words, bool accumulate, const Ahead& ahead,
                         FinishTile finish);

}  // namespace cann::CANN_ISA::cube
