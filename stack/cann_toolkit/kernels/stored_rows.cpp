#include "kernels/stored_rows.h"

#include <type_traits>

#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int kCount = StoredRows::kCount;
constexpr int kCacheLine = 64;
// With four of the few rows, this many stored rows or vectors fill half of the registers with sums.
inline constexpr int kStoredAtOnce = kLanes == 8 ? 2 : 4;

// Lane i of the result is the sum of the lanes of rows[i], in the order of sum_of_lanes.
template <int kSize = kLanes / 2>
CANN_INLINE VecF sums_of_lanes(VecF (&rows)[kLanes]) {
#pragma GCC unroll 8
  for (int i = 0; i < kSize; ++i) {
    const VecF a = rows[i], b = rows[i + kSize];
    rows[i] = shuffle<AlternateBlocks<kSize, 0>>(a, b) + shuffle<AlternateBlocks<kSize, 1>>(a, b);
  }
  if constexpr (kSize > 1) return sums_of_lanes<kSize / 2>(rows);
  return rows[0];
}

CANN_INLINE void fetch(const char* row, int64_t offset) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(row) + offset), 0,
                     2);
}

// Fills lanes[r][i] with the partial sums of each dot product.
template <class T, int kRows>
[[gnu::noinline]] void dot_lanes(const float* rows, int64_t depth, StoredRows stored,
                                 float (*lanes)[kCount][kDotLanes]) {
  for (int first = 0; first < kCount; first += kStoredAtOnce) {
    for (int part = 0; part < kDotLanes; part += kLanes) {
      VecF sums[kRows][kStoredAtOnce] = {};
      for (int64_t j = part; j < depth; j += kDotLanes) {
        const int64_t at = stored.offset + j * sizeof(T);
        VecF values[kStoredAtOnce];
#pragma GCC unroll 4
        for (int i = 0; i < kStoredAtOnce; ++i) {
          values[i] = load(reinterpret_cast<const T*>(stored.now[first + i] + at));
          if (j * sizeof(T) % kCacheLine == 0) fetch(stored.next[first + i], at);
        }
#pragma GCC unroll 4
        for (int r = 0; r < kRows; ++r) {
          const VecF own = load(rows + r * depth + j);
#pragma GCC unroll 4
          for (int i = 0; i < kStoredAtOnce; ++i) sums[r][i] = fma(own, values[i], sums[r][i]);
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
        for (int i = 0; i < kStoredAtOnce; ++i) store(&lanes[r][first + i][part], sums[r][i]);
      }
    }
  }
}

void add_lanes(const float (*lanes)[kDotLanes], float* dots) {
  constexpr int kParts = kDotLanes / kLanes;
  for (int first = 0; first < kCount; first += kLanes) {
    VecF rows[kLanes];
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) {
      VecF parts[kParts];
      for (int p = 0; p < kParts; ++p) parts[p] = load(&lanes[first + i][p * kLanes]);
      for (int half = kParts / 2; half > 0; half /= 2) {
        for (int p = 0; p < half; ++p) parts[p] += parts[p + half];
      }
      rows[i] = parts[0];
    }
    store(dots + first, sums_of_lanes(rows));
  }
}

template <class T, int kRows>
[[gnu::noinline, gnu::flatten]] void add_weighted(const float* weights, int64_t width,
                                                  StoredRows stored, int64_t used, float* sums) {
  const int64_t stride = round_up(width, kSumsGranule);
  for_each_step<kStoredAtOnce * kLanes>(width, [&](int64_t j, auto lanes) {
    const int64_t at = stored.offset + j * sizeof(T);
    VecF totals[kRows][kStoredAtOnce];
#pragma GCC unroll 16
    for (int n = 0; n < kRows * kStoredAtOnce; ++n) {
      const int r = n / kStoredAtOnce, v = n % kStoredAtOnce;
      totals[r][v] = load(sums + r * stride + j + v * kLanes);
    }
    for (int64_t i = 0; i < used; ++i) {
      const T* row = reinterpret_cast<const T*>(stored.now[i] + at);
#pragma GCC unroll 4
      for (int v = 0; v < kStoredAtOnce; ++v) {
        if (v * kLanes * sizeof(T) % kCacheLine == 0)
          fetch(stored.next[i], at + v * kLanes * sizeof(T));
        const VecF value = load(row + v * kLanes, part_of(lanes, v * kLanes, kLanes));
#pragma GCC unroll 4
        for (int r = 0; r < kRows; ++r)
          totals[r][v] = fma(weights[r * kCount + i], value, totals[r][v]);
      }
    }
#pragma GCC unroll 16
    for (int n = 0; n < kRows * kStoredAtOnce; ++n) {
      const int r = n / kStoredAtOnce, v = n % kStoredAtOnce;
      store(sums + r * stride + j + v * kLanes, totals[r][v]);
    }
  });
}

// Calls body(element, first row, number of rows as a type) for groups of up to four rows.
template <class F>
void for_each_group(aclDataType dtype, int64_t count, F body) {
  with_float_type(dtype, [&](auto type) {
    int64_t r = 0;
    for (; r + 4 <= count; r += 4) body(type, r, std::integral_constant<int, 4>{});
    if (count - r == 3) body(type, r, std::integral_constant<int, 3>{});
    if (count - r == 2) body(type, r, std::integral_constant<int, 2>{});
    if (count - r == 1) body(type, r, std::integral_constant<int, 1>{});
  });
}

}  // namespace

void dot_rows(const float* rows, int64_t count, int64_t depth, aclDataType dtype, StoredRows stored,
              float* dots) {
  alignas(64) float lanes[4][kCount][kDotLanes];
  for_each_group(dtype, count, [&](auto type, int64_t first, auto group) {
    dot_lanes<decltype(type), decltype(group)::value>(rows + first * depth, depth, stored, lanes);
    for (int r = 0; r < group; ++r) add_lanes(lanes[r], dots + (first + r) * kCount);
  });
}

void add_weighted_rows(const float* weights, int64_t count, int64_t width, aclDataType dtype,
                       StoredRows stored, int64_t used, float* sums) {
  for_each_group(dtype, count, [&](auto type, int64_t first, auto group) {
    add_weighted<decltype(type), decltype(group)::value>(
        weights + first * kCount, width, stored, used,
        sums + first * round_up(width, kSumsGranule));
  });
}

}  // namespace cann::CANN_ISA
