#include "kernels/float_rows.h"

#include "simd/pair_math.h"

namespace cann::CANN_ISA {

void read_row(const Matrix& matrix, int64_t row, float* values) {
  const int64_t count = matrix.columns();
  FloatReader reader(matrix, count);
  reader(row, 0, count).visit([=](auto* from) {
    for_each_vector(
        count, [=](int64_t j, auto lanes) { store(values + j, load(from + j, lanes), lanes); });
  });
}

void write_row(const Matrix& matrix, int64_t row, const float* values, float factor) {
  RowWriter<char> writer(matrix, matrix.columns() * matrix.element_size());
  void* to = writer(row);
  with_float_type(matrix.dtype(), [=, count = matrix.columns()](auto type) {
    using T = decltype(type);
    for_each_pair(count, [=](int64_t j, auto lanes) {
      store_pair(static_cast<T*>(to) + j, load_pair_like<T>(values + j, lanes) * factor, lanes);
    });
  });
}

}  // namespace cann::CANN_ISA
