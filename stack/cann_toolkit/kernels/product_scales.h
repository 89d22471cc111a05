// How the operands of a product are scaled.
#pragma once

#include "opdev/tensor.h"

namespace cann {

// A packed scale is 64 bits: a float32 in the lower half, and a signed offset further up.
inline constexpr int kPackedOffsetShift = 37;
inline constexpr int kPackedOffsetBits = 9;

inline bool is_packed_scale(const Tensor& scale) {
  return scale.dtype == ACL_INT64 || scale.dtype == ACL_UINT64;
}

// A view of the floats in a packed scale. Any other tensor is unchanged.
inline Tensor as_float_scale(Tensor scale) {
  if (!is_packed_scale(scale)) return scale;
  scale.dtype = ACL_FLOAT;
  scale.offset *= 2;
  for (int dim = 0; dim < scale.rank(); ++dim) scale.strides[dim] *= 2;
  return scale;
}

// An operand [outer, depth] in blocks. An element stands for (code + shift + offset) * scale.
struct BlockScales {
  // Optional floats, one for each block: [ceil(outer size / outer), ceil(K / depth)]. The scale may
  // be packed. An offset needs a scale.
  Tensor scale, offset;
  int64_t outer = 1, depth = 1;  // The sizes of a block.
  bool subtracts_offset = false;
  float shift = 0;  // Only for a left operand of integers, beside a right one that has a scale.
};

// What float32 operands are rounded to before they are multiplied.
enum class Precision { kFull, kHf32, kFloat16 };

}  // namespace cann
