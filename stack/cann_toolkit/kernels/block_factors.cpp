#include "kernels/block_factors.h"

#include <algorithm>

#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

Matrix factor_rows(const Tensor& factors, bool by_group) {
  if (!factors) return {};
  const Tensor floats = as_float_scale(factors);
  return by_group ? Matrix(floats.transposed(0, 1)) : Matrix::single_row(floats);
}

}  // namespace

void read_floats(const Matrix& matrix, int64_t row, cube::Span part, float* to) {
  with_float_type(matrix.element_size() == 4 ? ACL_FLOAT : matrix.dtype(), [&](auto type) {
    RowReader<decltype(type)> reader(matrix, part.count);
    const auto* from = reader(row, part.start, part.count);
    for_each_vector(part.count,
                    [&](int64_t j, auto lanes) { store(to + j, load(from + j, lanes)); });
  });
}

BlockFactors::BlockFactors(const BlockScales& blocks, int64_t most_outer, int64_t most_groups,
                           bool dense_along_outer)
    : by_group_(dense_along_outer || most_groups == 1 || blocks.outer > 1 ||
                blocks.scale.strides[1] != 1),
      subtracts_offset_(blocks.subtracts_offset),
      scale_(factor_rows(blocks.scale, by_group_)),
      offset_(factor_rows(blocks.offset, by_group_)),
      block_(blocks.outer),
      outer_stride_(by_group_ ? 1 : most_groups),
      group_stride_(by_group_ ? round_up(most_outer, kLanes) : 1),
      size_(round_up(most_outer, kLanes) * most_groups + kLanes),
      scales_(scale_ ? size_ : 0),
      offsets_(offset_ ? size_ : 0) {
  // A kernel's last tile reads beyond what was loaded, and stray subnormal numbers are slow.
  if (scale_) std::fill_n(scales_.get(), size_, 0.0f);
  if (offset_) std::fill_n(offsets_.get(), size_, 0.0f);
}

void BlockFactors::read(const Matrix& matrix, cube::Span outer, cube::Span groups,
                        float* to) const {
  if (!by_group_)
    return read_floats(matrix, 0, {outer.start * groups.count, outer.count * groups.count}, to);
  for (int64_t group = 0; group < groups.count; ++group, to += group_stride_) {
    if (block_ == 1) {
      read_floats(matrix, groups.start + group, outer, to);
      continue;
    }
    for (int64_t i = 0, length; i < outer.count; i += length) {
      float factor[kLanes];
      read_floats(matrix, groups.start + group, {(outer.start + i) / block_, 1}, factor);
      length = std::min(block_ - (outer.start + i) % block_, outer.count - i);
      std::fill_n(to + i, length, factor[0]);
    }
  }
}

void BlockFactors::load(cube::Span outer, cube::Span groups) {
  if (scale_) read(scale_, outer, groups, scales_.get());
  if (!offset_) return;
  read(offset_, outer, groups, offsets_.get());
  if (!subtracts_offset_) return;
  for_each_vector(size_, [&](int64_t j, auto lanes) {
    store(&offsets_[j], -load_raw<VecF>(&offsets_[j], lanes), lanes);
  });
}

}  // namespace cann::CANN_ISA
