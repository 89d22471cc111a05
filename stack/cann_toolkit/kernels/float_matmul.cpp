#include "kernels/float_matmul.h"

#include <algorithm>

#include "cube/gemm.h"
#include "kernels/stored_rows.h"
#include "opdev/parallel.h"
#include "simd/simd.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

template <class T>
void finish(const cube::Result& result, const Matrix& addend, const Matrix& out, float alpha,
            float beta) {
  const auto [column, width] = result.columns;
  RowReader<T> reader(addend, width);
  RowWriter<T> writer(out, width);
  const Streaming streaming(out.has_dense_rows() ? out.rows() * out.columns() * sizeof(T) : 0);
  for (int64_t i = 0; i < result.rows.count; ++i) {
    const float* sums = result.row(i);
    const T* added = addend ? reader(result.rows.start + i, column, width) : nullptr;
    T* to = writer(result.rows.start + i, column, width);
    const bool streams = added != to && streaming.suits(to);
    for_each_vector(width, [=](int64_t j, auto lanes) {
      VecF value = load(sums + j) * alpha;
      if (added) value = fma(load(added + j, lanes), beta, value);
      maybe_streamed(streams, lanes, [&](auto how) { store(to + j, value, how); });
    });
  }
}

// Whether the right operand is 16-bit weights, as a linear layer keeps them, that too few rows use
// to repay packing. Their sums are made in another order than Cube's, which determinism forbids.
bool reads_weights_in_place(const Tensor& right, cube::Sizes sizes) {
  return sizes.rows <= 8 && right.dtype != ACL_FLOAT && right.strides[1] == 1 &&
         sizes.depth % kDotLanes == 0 && sizes.depth > 0 && !softNpuIsDeterministic();
}

// `left` is [M, K] and `weights` is [N, K].
void multiply_in_place(const Matrix& left, const Matrix& weights, cube::Epilogue epilogue) {
  constexpr int kCount = StoredRows::kCount;
  const int64_t rows = left.rows(), depth = left.columns(), columns = weights.rows();
  const Scratch<float> widened(rows * depth);
  with_16_bit_type(left.dtype(), [&](auto type) {
    RowReader<decltype(type)> reader(left);
    for (int64_t r = 0; r < rows; ++r) {
      const auto* from = reader(r);
      for (int64_t k = 0; k < depth; k += kLanes) store(&widened[r * depth + k], load(from + k));
    }
  });
  parallel_rows(ceil_div(columns, kCount), kCount * depth / 4, [&](int64_t begin, int64_t end) {
    const Scratch<cube::Word> sums(rows * kCount);
    const char* lines[2 * kCount];
    for (int64_t first = begin * kCount; first < end * kCount; first += kCount) {
      for (int i = 0; i < 2 * kCount; ++i)
        lines[i] = weights.address(std::min(first + i, columns - 1), 0);
      const cube::Result result{
          {0, rows}, {first, std::min<int64_t>(kCount, columns - first)}, sums.get(), kCount};
      dot_rows(widened.get(), rows, depth, weights.dtype(), {lines, lines + kCount, 0},
               result.row(0));
      epilogue(result);
    }
  });
}

}  // namespace

void float_matmul(const FloatMatmulArgs& args) {
  const cube::Engine engine = cube::engine_for(args.left.dtype);
  const cube::Sizes sizes{args.out.shape[1], args.out.shape[2], args.left.shape[2]};
  const bool in_place = reads_weights_in_place(args.right, sizes);
  cube::for_each_product(
      args.out.shape[0], [&](int64_t) { return sizes; },
      [&](int64_t i) {
        const Matrix out(args.out.selected(0, i));
        const Matrix addend(args.addend ? args.addend.selected(0, i) : Tensor());
        const Tensor left = args.left.selected(0, i),
                     right = args.right.selected(0, i).transposed(0, 1);
        const auto epilogue = [&](const cube::Result& result) {
          with_float_type(out.dtype(), [&](auto type) {
            finish<decltype(type)>(result, addend, out, args.alpha, args.beta);
          });
        };
        if (in_place) return multiply_in_place(Matrix(left), Matrix(right), epilogue);
        cube::multiply(engine, cube::PlainOperand(left), cube::PlainOperand(right), sizes,
                       epilogue);
      });
}

}  // namespace cann::CANN_ISA
