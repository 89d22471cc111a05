// The products that read int8 and int4 weights in place, against a triple loop, on each engine.
#include <random>
#include <vector>

#include "expect.h"
#include "kernels/few_rows_matmul.h"

namespace cann::CANN_ISA {
namespace {

using cube::Engine;

std::mt19937 random(0);

struct Case {
  Engine engine;
  int bits;
  bool along_depth;
  int64_t rows, group;  // No scales for a group of 0.
};

// [N, size], stored the way the weights are.
Tensor matrix(const Case& c, const void* data, aclDataType dtype, int64_t columns, int64_t size) {
  return c.along_depth ? Tensor::over(data, dtype, {columns, size})
                       : Tensor::over(data, dtype, {size, columns}).transposed(0, 1);
}

int code_at(const Tensor& weights, int64_t n, int64_t k) {
  const int64_t index = n * weights.strides[0] + k * weights.strides[1];
  if (weights.dtype == ACL_INT8) return static_cast<int8_t>(weights.storage[index]);
  const int nibble = weights.storage[index / 2] >> index % 2 * 4 & 15;
  return nibble < 8 ? nibble : nibble - 16;
}

// Every value is a small whole number, so every engine is exact. Each buffer ends with its last
// element, so that the sanitisers see a read beyond it.
void check(const Case& c) {
  const bool integers = c.engine >= Engine::kInt16x2;
  const int64_t columns = 2 + random() % 250 * 2;
  const int64_t depth = 2 + random() % 150 * 2;
  const int64_t groups = c.group > 0 ? ceil_div(depth, c.group) : 0;
  std::vector<int8_t> left(c.rows * depth), codes(columns * depth * c.bits / 8);
  std::vector<float> scales(columns * groups), offsets(scales.size());
  for (int8_t& value : left) value = static_cast<int8_t>(random());
  for (int8_t& value : codes) value = static_cast<int8_t>(random());
  for (float& value : scales) value = random() % 3;
  for (float& value : offsets) value = random() % 5;
  const std::vector<float> floats(left.begin(), left.end());
  const cube::PlainOperand operand(integers
                                       ? Tensor::over(left.data(), ACL_INT8, {c.rows, depth})
                                       : Tensor::over(floats.data(), ACL_FLOAT, {c.rows, depth}));
  const Tensor weights = matrix(c, codes.data(), c.bits == 8 ? ACL_INT8 : ACL_INT4, columns, depth);
  BlockScales blocks;
  if (groups > 0) {
    blocks.scale = matrix(c, scales.data(), ACL_FLOAT, columns, groups);
    blocks.offset = matrix(c, offsets.data(), ACL_FLOAT, columns, groups);
    blocks.depth = c.group;
  }

  std::vector<double> found(c.rows * columns, 0.5);
  const auto keep = [&](const cube::Result& result) {
    for (int64_t m = 0; m < c.rows; ++m) {
      double* const to = &found[m * columns + result.columns.start];
      for (int64_t n = 0; n < result.columns.count; ++n)
        to[n] = integers ? static_cast<double>(result.row<int32_t>(m)[n]) : result.row(m)[n];
    }
  };
  EXPECT(multiply_few_rows(c.engine, operand, weights, blocks, {c.rows, columns, depth}, keep));
  std::vector<double> column(depth);
  for (int64_t n = 0; n < columns; ++n) {
    for (int64_t k = 0; k < depth; ++k) {
      column[k] = code_at(weights, n, k);
      if (groups == 0) continue;
      const int64_t at = n * blocks.scale.strides[0] + k / c.group * blocks.scale.strides[1];
      column[k] = (column[k] + offsets[at]) * scales[at];
    }
    for (int64_t m = 0; m < c.rows; ++m) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) sum += left[m * depth + k] * column[k];
      EXPECT(found[m * columns + n] == sum);
    }
  }
}

void test_few_rows() {
  for (const Engine engine : {Engine::kFloat32, cube::engine_for(ACL_BF16), Engine::kInt16x2,
                              cube::engine_for(ACL_INT8)}) {
    for (const int bits : {8, 4}) {
      for (const bool along_depth : {false, true}) {
        for (const int64_t rows : {1, 3, 7, 13}) {
          check({engine, bits, along_depth, rows, 0});
          if (engine < Engine::kInt16x2)
            check({engine, bits, along_depth, rows, rows % 3 ? 32 : 96});
        }
      }
    }
  }
}

}  // namespace
}  // namespace cann::CANN_ISA

void run_tests() { cann::CANN_ISA::test_few_rows(); }
