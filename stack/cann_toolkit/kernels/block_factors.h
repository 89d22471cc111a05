// The scales and offsets of an operand's blocks, as floats that a kernel can load.
#pragma once

#include "cube/few_rows.h"
#include "kernels/product_scales.h"
#include "opdev/matrix.h"

namespace cann::CANN_ISA {

// Part of a row as floats; an int32 keeps its bits. It writes whole vectors, padded with zeros.
void read_floats(const Matrix& matrix, int64_t row, cube::Span part, float* to);

// A group is the blocks at one place along the depth.
class BlockFactors {
 public:
  // It holds `most_groups` groups of `most_outer` positions. With `dense_along_outer`, those of a
  // group are next to each other. Without it, each load must take all groups.
  BlockFactors(const BlockScales& blocks, int64_t most_outer, int64_t most_groups,
               bool dense_along_outer);

  void load(cube::Span outer, cube::Span groups);
  // Both count from the start of what was loaded.
  cube::Factors from(int64_t outer, int64_t group) const {
    const int64_t at = outer * outer_stride_ + group * group_stride_;
    return {scale_ ? &scales_[at] : nullptr, offset_ ? &offsets_[at] : nullptr, outer_stride_,
            group_stride_};
  }

 private:
  void read(const Matrix& matrix, cube::Span outer, cube::Span groups, float* to) const;

  bool by_group_;  // Then the matrices have a row for each group; otherwise one row in all.
  bool subtracts_offset_;
  Matrix scale_, offset_;
  int64_t block_, outer_stride_, group_stride_, size_;
  Scratch<float> scales_, offsets_;
};

}  // namespace cann::CANN_ISA
