// One side of a product: a matrix [outer, depth], where outer is M on the left and N on the right.
#pragma once

#include "cube/engine.h"
#include "opdev/lines.h"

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

  // Writes the same stretch of several lines along the depth, `row_bytes` apart, and returns true.
  // It is for lines that are quicker to make together than one by one.
  virtual bool copy_lines(Span /*outer*/, Span /*depth*/, void* /*to*/,
                          int64_t /*row_bytes*/) const {
    return false;
  }

  // The bytes from one line to the next, if all lie in memory at equal steps; otherwise negative.
  virtual int64_t line_bytes() const { return -1; }

  // The matrix that the lines are made from, element for element, if packing should fetch ahead in
  // it.
  virtual const Matrix* source() const { return nullptr; }

  const aclDataType dtype;
  const bool along_depth;
};

// Memory of any strides.
class PlainOperand final : public Operand {
 public:
  PlainOperand(const Matrix& lines, bool along_depth)
      : Operand(lines.dtype(), along_depth), lines_(lines) {}
  explicit PlainOperand(const Lines& lines) : PlainOperand(lines.matrix, lines.along_depth) {}
  explicit PlainOperand(const Tensor& tensor) : PlainOperand(lines_of(tensor)) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override {
    if (lines_.has_dense_rows()) return lines_.address(index, start);
    lines_.gather(index, start, count, tile);
    return tile;
  }

  const Matrix* source() const override { return &lines_; }

  int64_t line_bytes() const override {
    const Axis& axis = lines_.row_axis();
    return lines_.has_dense_rows() && axis.is_uniform() ? axis.stride() : -1;
  }

 private:
  Matrix lines_;
};

}  // namespace cann::CANN_ISA::cube
