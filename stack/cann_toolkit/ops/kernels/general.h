// The inner loops of the general operators in ops/, compiled for each instruction set.
// Their callers have checked the arguments.
#pragma once

#include "opdev/scratch.h"
#include "ops/elements.h"

namespace cann {

// Between two views of one shape and element size.
struct CopyArgs {
  const Tensor &from, &to;
};
CANN_DECLARE_KERNEL(copy_strided_view, CopyArgs);

// A Cast whose values pass unharmed through float32.
CANN_DECLARE_KERNEL(cast_through_floats, CopyArgs);

// Along the middle of [outer, length, inner], on float types.
struct AlongAxisArgs {
  const Tensor &x, &y;
  ops::AxisSplit split;
};

// Calls pass(i, from, to) for each of `count` passes from x to y. What lies between them is
// float32, of at most `most` elements.
template <class F>
void in_passes(const Tensor& x, const Tensor& y, size_t count, int64_t most, F pass) {
  const Scratch<float> even(count > 1 ? most : 0), odd(count > 2 ? most : 0);
  const Tensor between[] = {Tensor::over(even.get(), ACL_FLOAT, {most}),
                            Tensor::over(odd.get(), ACL_FLOAT, {most})};
  for (size_t i = 0; i < count; ++i)
    pass(i, i == 0 ? x : between[(i - 1) % 2], i + 1 == count ? y : between[i % 2]);
}

struct FoldArgs : AlongAxisArgs {
  enum Kind { kSum, kMax, kMin } kind;
  float divisor;
};
CANN_DECLARE_KERNEL(fold_floats, FoldArgs);

// The length must fit in an int32.
struct ArgExtremeArgs : AlongAxisArgs {
  bool greatest, last;
};
CANN_DECLARE_KERNEL(find_extremes, ArgExtremeArgs);

struct TopKArgs : AlongAxisArgs {
  const Tensor& indices;  // May be absent.
  int64_t k;
  bool greatest;
};
CANN_DECLARE_KERNEL(top_k_of_floats, TopKArgs);

struct Tap {
  int64_t source;
  float weight;
};

// Of cubic convolution, at a distance of up to 2.
template <class T>
T cubic_weight(T d, T a) {
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((d - 5) * d + 8) * d * a - 4 * a;
}

// Position i of the result is the sum over taps[i], or `outside` if it has none.
struct InterpolateArgs : AlongAxisArgs {
  const std::vector<std::vector<Tap>>& taps;
  float outside;
  // Optional: the taps of `inner`, for a second pass over each row while that is in the cache.
  const std::vector<std::vector<Tap>>* inner_taps = nullptr;
};

// Whether these taps leave most of a line of this length unread.
inline bool are_sparse(const std::vector<std::vector<Tap>>& taps, int64_t length) {
  return !taps.empty() &&
         static_cast<int64_t>(2 * taps.size() * taps[taps.size() / 2].size()) < length;
}
CANN_DECLARE_KERNEL(interpolate, InterpolateArgs);

}  // namespace cann
