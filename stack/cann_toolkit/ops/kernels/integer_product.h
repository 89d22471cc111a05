// A product of 8-bit matrices with zero points, and what follows it. QuantMatMul and
// QuantConvolution have the same inputs: a, b, their zero points, a scale, a bias and a residual.
#pragma once

#include <optional>

#include "ops/kernels/epilogue.h"

namespace cann::CANN_ISA {

// Bytes of either type as the other are 128 more or less, and so are their zero points.
inline uint8_t flip_between(aclDataType a, aclDataType b) { return a == b ? 0 : 0x80; }
void copy_flipped(const uint8_t* from, uint8_t flip, int64_t count, uint8_t* to);

// A matrix of int8 or uint8, read as the type `wanted`.
class ByteOperand final : public cube::Operand {
 public:
  ByteOperand(const Lines& lines, aclDataType wanted)
      : Operand(ACL_INT8, lines.along_depth),
        plain_(lines),
        flip_(flip_between(lines.matrix.dtype(), wanted)) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override;
  int64_t line_bytes() const override { return flip_ ? -1 : plain_.line_bytes(); }

 private:
  cube::PlainOperand plain_;
  uint8_t flip_;
};

struct IntegerWeights {
  // Weights that share a left operand with others must not have an engine of their own.
  IntegerWeights(const cube::Operand& operand, int64_t columns, int64_t depth,
                 bool shares_left = false);

  cube::PackedWeights packed;
  std::vector<uint32_t> totals;  // Of each column.
};

// The type in which Cube wants the left operand's bytes, on this CPU and for these weights, which
// may be null. The right one's are int8.
aclDataType left_byte_type(const IntegerWeights* weights);

class IntegerProduct {
 public:
  // Makes the node's output, which has rows of `columns`.
  IntegerProduct(Node& node, const Shape& shape, int64_t columns);

  void refresh();
  int32_t left_zero_point(aclDataType as) const { return zero_point_as(as, a_point_, 0, a_.dtype); }
  cube::Place place() const {
    return {out_.data(), columns_ * out_.element_size(), out_.element_size()};
  }

  // Fills the output from a row and a column on. `weights` is null, or `right` packed.
  void multiply(const cube::Operand& left, const cube::Operand& right,
                const IntegerWeights* weights, cube::Sizes sizes, int64_t first_row,
                int64_t first_column) const;

  // The same from int32 sums that already allow for the zero points.
  void deliver(const cube::Result& result) const { finish(result, {}, 0, 0); }
  int32_t right_zero_point(int64_t column) const {
    return zero_point_as(ACL_INT8, b_point_, column, b_.dtype);
  }

 private:
  // sum((a - p) * (b - q)) = sum(a * b) - p * sum(b - q) - q * sum(a), which wraps round
  // harmlessly.
  struct Corrections {
    const uint32_t *excess, *points;  // p * sum(b - q), and q. Null for no correction.
    const uint32_t* row_totals;       // Null if every q is 0.
  };

  static int32_t zero_point_as(aclDataType wanted, const Tensor& point, int64_t index,
                               aclDataType dtype);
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
