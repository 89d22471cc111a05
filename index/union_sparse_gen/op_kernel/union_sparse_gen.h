#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

inline constexpr int64_t kUnionSize = 8;   // The queries of a group.
inline constexpr int64_t kKeyBlock = 128;  // The keys of a block.

struct UnionSparseGenArgs {
  // Two columns, of which either may be absent.
  struct Lengths {
    Matrix totals, used;
  };

  Matrix chosen;  // [H * T, K]
  Matrix counts;  // [H, T]
  Lengths queries, keys;
  Matrix blocks, mask;  // [H * G, U] and [H * G, U * kKeyBlock]
  Matrix sizes;         // [H, G]
  int64_t requests = 0, max_queries = -1, max_blocks = 0;
  bool causal = false;
};
CANN_DECLARE_KERNEL(union_sparse_gen, UnionSparseGenArgs);

}  // namespace cann
