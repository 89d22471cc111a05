// numpy's broadcasting, and walking several tensors together.
#pragma once

#include "opdev/tensor.h"

namespace cann::ops {

// Fails if they do not broadcast.
Shape broadcast_shapes(const Shape& a, const Shape& b);

// Dense tensors broadcast to one shape, as rows: the longest run of trailing dimensions along which
// each is either dense or constant.
class BroadcastRows {
 public:
  BroadcastRows(const Shape& shape, const std::vector<Shape>& operands);

  int64_t rows() const { return outer_.numel(); }
  int64_t columns() const { return columns_; }
  // Whether the operand moves along a row, and the element at which its row starts.
  bool varies(int operand) const { return operands_[operand].varies; }
  int64_t offset(int operand, int64_t row) const;
  // The rows come in runs of this many, which start at the same element.
  int64_t repeats(int operand) const;

 private:
  struct Operand {
    bool varies = false;
    Shape strides;
  };
  Shape outer_;
  int64_t columns_ = 1;
  std::vector<Operand> operands_;
};

}  // namespace cann::ops
