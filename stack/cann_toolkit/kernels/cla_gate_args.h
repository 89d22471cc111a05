// The inputs that the gated blend of two attention outputs and its gradient share, and their
// checks.
#pragma once

#include <string_view>

#include "opdev/device.h"

namespace cann {

// The global branch, and then the local one.
inline constexpr int kClaBranches = 2;

struct ClaGateInputs {
  Tensor attention[kClaBranches];  // [T, N, D]
  Tensor logits[kClaBranches];     // [T, N]

  static ClaGateInputs read(const aclTensor* global_attn, const aclTensor* local_attn,
                            const aclTensor* global_logits, const aclTensor* local_logits) {
    return {{input(global_attn, "global_attn"), input(local_attn, "local_attn")},
            {input(global_logits, "global_gate_logits"), input(local_logits, "local_gate_logits")}};
  }

  const Shape& shape() const { return attention[0].shape; }

  // A null layout means TND.
  void check(const char* layout) const {
    require_a5("the CLA gate");
    require(!layout || std::string_view(layout) == "TND", kInvalid, "input_attn_layout is '",
            layout, "', but it must be 'TND'");
    attention[0].require_dtype(k16BitFloatTypes);
    attention[0].require_rank(3, 3);
    attention[0].require_that(shape()[2] == 128 || shape()[2] == 256, kInvalid,
                              "its last dimension must be 128 or 256");
    require_like_attention(attention[1]);
    for (const Tensor& tensor : logits) require_like_logits(tensor);
  }

  void require_like_attention(const Tensor& tensor) const {
    tensor.require_dtype_of(attention[0]);
    tensor.require_shape(shape());
  }
  void require_like_logits(const Tensor& tensor) const {
    tensor.require_dtype_of(attention[0]);
    tensor.require_shape(shape().before(-1));
  }
};

}  // namespace cann
