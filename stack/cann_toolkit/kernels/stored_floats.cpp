#include "kernels/stored_floats.h"

#include <algorithm>
#include <cstring>

#include "kernels/stored_rows.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kMostRows = 8;  // Beyond it, packing pays.
constexpr int kCount = StoredRows::kCount;
constexpr int64_t kTileColumns = 2 * kCount;  // An epilogue's columns start at multiples of 64.

void widen_rows(const cube::Operand& left, cube::Sizes sizes, float* dense) {
  cube::PackedBlock block(cube::Engine::kFloat32);
  const cube::LeftWords words = block.as_left(left, {0, sizes.rows}, {0, sizes.depth});
  for (int64_t row = 0; row < sizes.rows; ++row) {
    const char* const from = static_cast<const char*>(words.data) + row * words.row_bytes;
    std::memcpy(dense + row * sizes.depth, from, sizes.depth * sizeof(float));
  }
}

// Fills `sums`, whose rows are kTileColumns apart, for kCount weights' rows from `first` on.
void multiply_half(const float* left, const Matrix& weights, cube::Sizes sizes, int64_t first,
                   cube::Word* sums) {
  const char* lines[2 * kCount];  // These, and the next to be fetched.
  for (int i = 0; i < 2 * kCount; ++i) {
    lines[i] = weights.address(std::min(first + i, sizes.columns - 1), 0);
  }
  float dots[kMostRows][kCount];
  dot_rows(left, sizes.rows, sizes.depth, weights.dtype(), {lines, lines + kCount, 0}, dots[0]);
  for (int64_t row = 0; row < sizes.rows; ++row) {
    std::memcpy(sums + row * kTileColumns, dots[row], sizeof dots[row]);
  }
}

}  // namespace

bool multiply_stored_floats(const cube::Operand& left, const Tensor& weights, cube::Sizes sizes,
                            cube::Epilogue epilogue) {
  if (std::count(kFloatTypes.begin(), kFloatTypes.end(), weights.dtype) == 0) return false;
  if (weights.format == ACL_FORMAT_FRACTAL_NZ) return false;
  if (weights.rank() != 2 || weights.strides[1] != 1) return false;
  if (sizes.rows == 0 || sizes.rows > kMostRows) return false;
  if (sizes.depth == 0 || sizes.depth % kDotLanes != 0) return false;
  const Matrix lines(weights);
  const Scratch<float> widened(sizes.rows * sizes.depth);
  widen_rows(left, sizes, widened.get());
  const int64_t tiles = ceil_div(sizes.columns, kTileColumns);
  // Reading a weight costs about a quarter of what an element-wise kernel spends on an element.
  parallel_rows(tiles, kTileColumns * sizes.depth / 4, [&](int64_t begin, int64_t end) {
    alignas(64) cube::Word sums[kMostRows * kTileColumns] = {};
    for (int64_t first = begin * kTileColumns; first < end * kTileColumns; first += kTileColumns) {
      const int64_t width = std::min(kTileColumns, sizes.columns - first);
      for (int64_t j = 0; j < width; j += kCount) {
        multiply_half(widened.get(), lines, sizes, first + j, sums + j);
      }
      epilogue({{0, sizes.rows}, {first, width}, sums, kTileColumns});
    }
  });
  return true;
}

}  // namespace cann::CANN_ISA
