#pragma once

#include "kernels/attention.h"

namespace cann {

struct IndexerArgs {
  AttentionArgs batch;     // Its query, key, block table and sequences.
  Tensor weights;          // [B, N, S, 1]
  Tensor indices, scores;  // [B, 1, S, count]. The scores are optional.
  bool causal;
};
CANN_DECLARE_KERNEL(lightning_indexer, IndexerArgs);

}  // namespace cann
