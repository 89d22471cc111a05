// Attention for sequences of a few queries, which would leave most lanes of a tile idle.
#pragma once

#include "kernels/attention.h"

namespace cann::CANN_ISA {

// A tile costs as much as 16 queries, and packs the keys first. Training always takes tiles, since
// its backward pass must find the very scores that the statistics came from.
inline bool is_decoded(const AttentionArgs& args, const AttentionSequence& sequence) {
  return sequence.queries <= 4 && !args.row_max && !args.kept_bits && !args.product_range;
}

// Computes the sequences for which that holds.
void decode_short_sequences(const AttentionArgs& args);

}  // namespace cann::CANN_ISA
