#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// The values are those of quant_mode and expert_tokens_num_type.
enum class RowQuantization { kNone = -1, kStatic, kDynamic, kMxE5M2, kMxE4M3 };
enum class Tally { kRunningTotals, kCounts, kPairs };

inline bool is_mx(RowQuantization mode) { return mode >= RowQuantization::kMxE5M2; }

// Token t has `top_k` slots, from t * top_k on. Each slot of an active expert gets a row.
struct InitRoutingArgs {
  Matrix x;
  Matrix experts;        // One column, with the expert of each slot.
  Matrix scale, offset;  // Optional.
  Matrix expanded, expanded_scale, row_idx, counts;
  int64_t top_k = 1, first_expert = 0, active_experts = 0;
  int64_t capacity = 0;  // If positive, each expert has just so many rows.
  RowQuantization quantization = RowQuantization::kNone;
  Tally tally = Tally::kRunningTotals;
  bool has_tally = false;
  bool lists_slots = false;  // Whether row_idx gives each row's slot, or else each slot's row.
};
CANN_DECLARE_KERNEL(init_routing, InitRoutingArgs);

}  // namespace cann
