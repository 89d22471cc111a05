#include "kernels/float_matmul.h"

#include "cube/gemm.h"
#include "kernels/stored_floats.h"
#include "simd/simd.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

bool is_streamed(const Matrix& out) {
  return out.rows() * out.columns() * out.element_size() >= Streaming::kLeastBytes;
}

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

}  // namespace

void float_matmul(const FloatMatmulArgs& args) {
  const cube::Engine engine = cube::engine_for(args.left.dtype);
  const cube::Sizes sizes{args.out.shape[1], args.out.shape[2], args.left.shape[2]};
  const bool may_reorder = !softNpuIsDeterministic();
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
        const cube::PlainOperand rows(left);
        if (may_reorder && multiply_stored_floats(rows, right, sizes, epilogue)) return;
        cube::multiply(engine, rows, cube::PlainOperand(right), sizes, epilogue,
                       is_streamed(out) ? cube::Places{} : cube::places_of(out));
      });
}

}  // namespace cann::CANN_ISA
