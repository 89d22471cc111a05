// Products of a few float32 rows with rows that are read where they lie, once. They suit work whose
// speed is that of memory. Their bits do not depend on the instruction set.
#pragma once

#include "acl/acl_base.h"
#include "simd/vector.h"

namespace cann::CANN_ISA {

// The stored rows of one call. Row i is at now[i] + offset. Meanwhile the same place of next[i] is
// fetched, which need not be valid.
struct StoredRows {
  static constexpr int kCount = 32;
  const char* const* now;
  const char* const* next;
  int64_t offset;
};

// A dot product runs over this many logical lanes, and its depth is a multiple of it.
inline constexpr int kDotLanes = 16;

// dots[r][i] = rows[r] . stored[i], for all StoredRows::kCount stored rows. `rows` is [count,
// depth].
void dot_rows(const float* rows, int64_t count, int64_t depth, aclDataType dtype, StoredRows stored,
              float* dots);

// Whole steps of add_weighted_rows on every instruction set.
inline constexpr int kSumsGranule = 64;

// sums[r] += weights[r][i] * stored[i], for each i below `used`, in order. `weights` is as `dots`,
// and the rows of `sums` are `width` rounded up to kSumsGranule apart.
void add_weighted_rows(const float* weights, int64_t count, int64_t width, aclDataType dtype,
                       StoredRows stored, int64_t used, float* sums);

}  // namespace cann::CANN_ISA
