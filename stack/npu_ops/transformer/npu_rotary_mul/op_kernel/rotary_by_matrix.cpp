#include "rotary_by_matrix.h"

#include "cube/gemm.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

template <class T>
void finish_rows(const RotaryArgs& args, const cube::Result& turned) {
  const int64_t first = turned.columns.start, count = turned.columns.count;
  RowReader<T> x_rows(args.x, count), cos_rows(args.cos, count), sin_rows(args.sin, count);
  RowWriter<T> y_rows(args.y, count);
  for (int64_t i = 0; i < turned.rows.count; ++i) {
    const int64_t row = turned.rows.start + i;
    const T *x = x_rows(row, first, count), *cos = cos_rows(row, first, count),
            *sin = sin_rows(row, first, count);
    const float* product = turned.row(i);
    T* y = y_rows(row, first, count);
    for_each_vector(count, [&](int64_t j, auto lanes) {
      const VecF straight = load(x + j, lanes) * load(cos + j, lanes);
      store(y + j, fma(load(product + j, lanes), load(sin + j, lanes), straight), lanes);
    });
  }
}

}  // namespace

void rotary_by_matrix(const RotaryMatrixArgs& args) {
  const cube::PlainOperand left(args.x, true), right(args.rotate, false);
  const cube::Sizes sizes{args.x.rows(), args.x.columns(), args.x.columns()};
  cube::multiply(cube::engine_for(args.x.dtype()), left, right, sizes,
                 [&](const cube::Result& turned) {
                   with_float_type(args.x.dtype(),
                                   [&](auto type) { finish_rows<decltype(type)>(args, turned); });
                 });
}

}  // namespace cann::CANN_ISA
