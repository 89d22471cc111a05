// Rows of any float type and strides, for a kernel that works on float32 tiles and so need not be
// a template. Only kernel files can include this.
#pragma once

#include "kernels/floats.h"
#include "opdev/matrix.h"

namespace cann::CANN_ISA {

// Gives pieces of rows in their own type. Each thread makes its own.
class FloatReader {
 public:
  FloatReader(const Matrix& matrix, int64_t max_count)
      : dtype_(matrix.dtype()), bytes_(matrix, max_count * matrix.element_size()) {}

  // Valid until the next call.
  Floats operator()(int64_t row, int64_t column, int64_t count) {
    const void* data = bytes_(row, column, count);
    if (dtype_ == ACL_FLOAT) return static_cast<const float*>(data);
    if (dtype_ == ACL_BF16) return static_cast<const BFloat16*>(data);
    return static_cast<const Half*>(data);
  }

 private:
  aclDataType dtype_;
  RowReader<char> bytes_;
};

void read_row(const Matrix& matrix, int64_t row, float* values);
void write_row(const Matrix& matrix, int64_t row, const float* values, float factor = 1.0f);

}  // namespace cann::CANN_ISA
