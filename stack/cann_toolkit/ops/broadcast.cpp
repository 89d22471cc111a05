#include "ops/broadcast.h"

namespace cann::ops {

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.rank() > b.rank() ? a : b;
  for (int i = 1; i <= a.rank() && i <= b.rank(); ++i) {
    require(a[-i] == b[-i] || a[-i] == 1 || b[-i] == 1, kInvalid, "the shapes ", a, " and ", b,
            " do not broadcast");
    result[-i] = a[-i] == 1 ? b[-i] : a[-i];
  }
  return result;
}

BroadcastRows::BroadcastRows(const Shape& shape, const std::vector<Shape>& operands) {
  for (const Shape& operand : operands) {
    operands_.push_back({false, Tensor::over(nullptr, ACL_UINT8, operand).expanded(shape).strides});
  }
  int first = shape.rank();
  for (; first > 0; columns_ *= shape[--first]) {
    if (shape[first - 1] == 1) continue;
    bool merges = true;
    for (Operand& operand : operands_) {
      const bool varies = operand.strides[first - 1] != 0;
      if (columns_ == 1) operand.varies = varies;
      merges &= varies == operand.varies;
    }
    if (!merges) break;
  }
  outer_ = shape.before(first);
}

int64_t BroadcastRows::offset(int operand, int64_t row) const {
  int64_t offset = 0;
  for (int dim = outer_.rank(); row > 0; row /= outer_[dim]) {
    --dim;
    offset += row % outer_[dim] * operands_[operand].strides[dim];
  }
  return offset;
}

int64_t BroadcastRows::repeats(int operand) const {
  int64_t count = 1;
  for (int dim = outer_.rank(); dim-- > 0; count *= outer_[dim]) {
    if (outer_[dim] > 1 && operands_[operand].strides[dim] != 0) break;
  }
  return count;
}

}  // namespace cann::ops
