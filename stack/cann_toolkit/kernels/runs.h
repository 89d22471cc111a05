// A head's row is so short that finding its address would cost more than turning it. So rows are
// taken in runs, within which they are evenly spaced in every matrix.
#pragma once

#include <algorithm>

#include "opdev/matrix.h"

namespace cann::CANN_ISA {

template <class T>
struct Run {
  T* first;
  int64_t stride;

  T* operator[](int64_t row) const { return first + row * stride; }
};

// The longest run from `row` on. A strided row goes through a tile, and so alone.
template <class... Matrices>
int64_t run_length(int64_t row, int64_t most, const Matrices&... matrices) {
  const auto of = [&](const Matrix& matrix) {
    if (!matrix.has_dense_rows()) return int64_t{1};
    return matrix.row_axis().is_uniform() ? most : matrix.row_axis().run_length(row);
  };
  return std::min({most, of(matrices)...});
}

// Access is RowReader<T> or RowWriter<T>.
template <class Access>
class Runs {
 public:
  explicit Runs(const Matrix& matrix)
      : access_(matrix), stride_(matrix.row_axis().stride() / matrix.element_size()) {}

  auto operator()(int64_t row) {
    auto* first = access_(row);
    return Run<std::remove_pointer_t<decltype(first)>>{first, stride_};
  }

 private:
  Access access_;
  int64_t stride_;
};

}  // namespace cann::CANN_ISA
