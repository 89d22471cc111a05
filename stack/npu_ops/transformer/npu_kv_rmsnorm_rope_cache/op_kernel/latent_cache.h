#pragma once

#include "kernels/latent_rope_checks.h"
#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

inline constexpr int64_t kLatentWidth = 512;

// What an element of the index is. A slot is a row of the cache, counted through all its blocks.
enum class Addressing {
  kPositions,  // A token's row in the block of its own sequence.
  kSlots,      // A token's slot.
  kRuns,       // The first slot of a block's worth of tokens.
};

// The normalised features of the tokens, or the turned ones.
struct LatentPart {
  Matrix cache;   // A row for each block.
  Matrix scale;   // Optional: one row of float32, for a cache of int8.
  Matrix result;  // Optional: a row for each token.
};

struct LatentCacheArgs {
  Matrix kv, cos, sin;  // A row for each token.
  Matrix gamma, index;
  LatentPart latent, rope;
  Addressing addressing = Addressing::kPositions;
  bool is_tiled = false;     // Whether a block is [pieces, block_rows, 32 bytes].
  bool has_results = false;  // Otherwise they are left undefined.
  int64_t length = 0;        // The tokens of a sequence.
  int64_t block_rows = 0;
  float epsilon = 0.0f;
};
CANN_DECLARE_KERNEL(write_latent_cache, LatentCacheArgs);

}  // namespace cann
