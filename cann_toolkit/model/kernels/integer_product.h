// A product of 8-bit matrices with zero points, and what follows it. QuantMatMul and
// QuantConvolution have the same inputs: a, b, their zero points, a scale, a bias and a residual.
#pragma once

#include <optional>

#include "model/kernels/epilogue.h"

namespace cann::CANN_ISA {

// Cube multiplies int8, so uint8 values and their zero points are both read less 128.
class SignedOperand final : public cube::Operand {
 public:
  explicit SignedOperand(const Lines& lines)
      : Operand(ACL_INT8, lines.along_depth), lines_(lines.matrix) {}
  explicit SignedOperand(const Tensor& tensor) : SignedOperand(lines_of(tensor)) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override;

 private:
  Matrix lines_;
};

void copy_as_signed(const uint8_t* from, aclDataType dtype, int64_t count, uint8_t* to);

struct IntegerWeights {
  IntegerWeights(const cube::Operand& operand, int64_t columns, int64_t depth);

  cube::PackedWeights packed;
  std::vector<uint32_t> totals;  // Of each column.
};

class IntegerProduct {
 public:
  // Makes the node's output, which has rows of `columns`.
  IntegerProduct(Node& node, const Shape& shape, int64_t columns);

  void refresh();
  int8_t left_zero_point() const { return signed_zero_point(a_point_, 0, a_.dtype); }

  // Fills the output from a row and a column on. `weights` is null, or `right` packed.
  void multiply(const cube::Operand& left, const cube::Operand& right,
                const IntegerWeights* weights, cube::Sizes sizes, int64_t first_row,
                int64_t first_column) const;

  // The same from int32 sums that already allow for the zero points.
  void deliver(const cube::Result& result) const { finish(result, {}, 0, 0); }
  int8_t right_zero_point(int64_t column) const {
    return signed_zero_point(b_point_, column, b_.dtype);
  }

 private:
  // sum((a - p) * (b - q)) = sum(a * b) - p * sum(b - q) - q * sum(a), which wraps round
  // harmlessly.
  struct Corrections {
    const uint32_t *excess, *points;  // p * sum(b - q), and q. Null for no correction.
    const uint32_t* row_totals;       // Null if every q is 0.
  };

  static int8_t signed_zero_point(const Tensor& point, int64_t index, aclDataType dtype);
  void finish(const cube::Result& result, const Corrections& corrections, int64_t first_row,
              int64_t first_column) const;

  const Tensor &a_, &b_, &a_point_, &b_point_, &out_;
  int64_t columns_;
  ColumnValues scale_, bias_;
  std::optional<Epilogue> epilogue_;  // For a float result.
  // For an 8-bit result. The bounds are those before the zero point is added.
  int32_t zero_point_ = 0;
  float low_ = 0, high_ = 0;
};

}  // namespace cann::CANN_ISA
