// The recurrent form of the gated delta rule, a linear attention. For each token and value head:
//
//   S = S * decay;  S += beta * (value - S @ key) * key^T;  out = scale * S @ query
#pragma once

#include <vector>

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct DeltaRuleArgs {
  struct Sequence {
    int64_t first, length;  // In tokens.
    int64_t initial_slot;
  };

  std::vector<Sequence> sequences;  // No two use one slot.
  const int32_t* slots;             // Where the state is stored after each token.
  int64_t key_heads, heads, value_size;
  const float *query, *key;  // [tokens, key_heads, key_size]
  const float* decay;        // [tokens, heads, key_size]
  const float* value;        // [tokens, heads, value_size]
  const float* beta;         // [tokens, heads]
  float* out;                // As value.
  Matrix state;              // [slots * heads * value_size, key_size], bfloat16 or float32.
  float scale;
};
CANN_DECLARE_KERNEL(delta_rule, DeltaRuleArgs);

}  // namespace cann
