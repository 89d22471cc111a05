// For op_api: the rotary embedding of latent attention, as in DeepSeek.
#pragma once

#include "opdev/tensor.h"

namespace cann {

inline constexpr int64_t kLatentRopeWidth = 64;

// x is [B, N, S, any]. Both tables must be [B, 1, S or 1, 64].
inline void require_latent_tables(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  x.require_dtype(k16BitFloatTypes);
  x.require_rank(4, 4);
  cos.require_dtype_of(x);
  sin.require_dtype_of(x);
  const Shape table{x.shape[0], 1, x.shape[2], kLatentRopeWidth};
  if (cos.shape != table.with(2, 1)) cos.require_shape(table);
  sin.require_shape(cos.shape);
}

}  // namespace cann
