// One side of a product: a matrix [outer, depth], where outer is M on the left and N on the right.
#pragma once

#include "opdev/matrix.h"
#include "simd/vector.h"

namespace cann::CANN_ISA::cube {

// It is read in lines, which run the way its memory does. To dequantise, or to unfold an image,
// derive from it and produce the lines on demand.
class Operand {
 public:
  // `dtype` is that of the lines: float32, float16, bfloat16 or int8.
  Operand(aclDataType dtype, bool lines_run_along_depth)
      : dtype(dtype), along_depth(lines_run_along_depth) {}
  virtual ~Operand() = default;

  // Elements [start, start + count) of a line: where they lie, or written to `tile`, which has room
  // for `count` floats. Called from any thread.
  virtual const void* line(int64_t index, int64_t start, int64_t count, void* tile) const = 0;

  // The bytes from one line to the next, if all lie in memory at equal steps; otherwise negative.
  virtual int64_t line_bytes() const { return -1; }

  const aclDataType dtype;
  const bool along_depth;
};

// Whether a tensor [outer, depth] is best read along the depth.
inline bool runs_along_depth(const Tensor& tensor) {
  return tensor.shape[0] == 1 || (tensor.strides[1] == 1 && tensor.shape[1] > 1) ||
         tensor.strides[0] != 1;
}

// Memory of any strides.
class PlainOperand final : public Operand {
 public:
  // The rows of `lines` are the lines.
  PlainOperand(const Matrix& lines, bool along_depth)
      : Operand(lines.dtype(), along_depth), lines_(lines) {}
  // A tensor [outer, depth].
  explicit PlainOperand(const Tensor& tensor)
      : PlainOperand(Matrix(runs_along_depth(tensor) ? tensor : tensor.transposed(0, 1)),
                     runs_along_depth(tensor)) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override {
    if (lines_.has_dense_rows()) return lines_.address(index, start);
    lines_.gather(index, start, count, tile);
    return tile;
  }

  int64_t line_bytes() const override {
    const Axis& axis = lines_.row_axis();
    return lines_.has_dense_rows() && axis.is_uniform() ? axis.stride() : -1;
  }

 private:
  Matrix lines_;
};

}  // namespace cann::CANN_ISA::cube
