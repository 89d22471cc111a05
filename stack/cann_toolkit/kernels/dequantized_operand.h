// Operands of Cube that are made from integer codes, or scaled by blocks, as they are packed.
#pragma once

#include "cube/operand.h"
#include "kernels/block_factors.h"

namespace cann::CANN_ISA {

// Its lines are int8.
class Int4Operand final : public cube::Operand {
 public:
  explicit Int4Operand(const Lines& lines)
      : Operand(ACL_INT8, lines.along_depth), bytes_(lines.matrix) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override;

 private:
  Matrix bytes_;
};

// Another operand's int8 or float32 lines, as the float32 that they stand for.
class DequantizedOperand final : public cube::Operand {
 public:
  DequantizedOperand(const Operand& codes, const BlockScales& blocks, int64_t outer_size,
                     Precision precision);

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override;
  const Matrix* source() const override { return codes_.source(); }

 private:
  template <class T>
  void dequantize(const T* codes, int64_t index, int64_t start, int64_t count, float* out) const;

  const Operand& codes_;
  const BlockScales& blocks_;
  Precision precision_;
  BlockFactors factors_;
};

}  // namespace cann::CANN_ISA
