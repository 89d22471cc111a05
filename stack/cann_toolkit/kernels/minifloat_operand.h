// An FP8, FP4 or HiFloat8 operand of Cube, decoded and scaled as it is packed.
#pragma once

#include <atomic>

#include "cube/operand.h"

namespace cann::CANN_ISA {

class MinifloatOperand final : public cube::Operand {
 public:
  // `codes` is [outer, depth], and the optional `mx_scale` is [outer, pairs, 2]. HiFloat8 has none.
  MinifloatOperand(const Tensor& codes, const Tensor& mx_scale)
      : MinifloatOperand(lines_of(codes), codes.dtype, mx_scale) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override;

  const Matrix* source() const override { return cann::bits_of(format_) == 8 ? &codes_ : nullptr; }

  // Whether a scale so far took a value outside the normal range of float32, making its line wrong.
  bool left_the_range() const { return left_the_range_; }

 private:
  MinifloatOperand(const Lines& lines, aclDataType format, const Tensor& mx_scale);
  const uint8_t* fp8_codes(int64_t index, int64_t start, int64_t count, uint8_t* buffer) const;
  template <bool kE5M2>
  void decode(const uint8_t* codes, int64_t index, int64_t start, int64_t count, float* out) const;

  Matrix codes_;
  aclDataType format_;
  const uint8_t* scales_;
  int64_t outer_stride_ = 0, pair_stride_ = 0, slot_stride_ = 0;
  mutable std::atomic<bool> left_the_range_{false};
};

}  // namespace cann::CANN_ISA
