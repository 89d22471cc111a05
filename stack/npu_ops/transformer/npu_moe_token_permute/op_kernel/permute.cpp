#include "permute.h"

#include <algorithm>

#include "kernels/spread_rows.h"

namespace cann::CANN_ISA {
namespace {

// One pass sorts among 1024 experts, and its counts stay in the first-level cache.
constexpr int kDigitBits = 10, kDigits = 1 << kDigitBits;

// A stable radix sort, for any values. Returns the slots in order, in one half of the workspace.
template <class Index>
const int32_t* sorted_slots(const Matrix& experts, int32_t* workspace) {
  const int32_t count = static_cast<int32_t>(experts.rows());
  int32_t *order = workspace, *next = workspace + count;
  int64_t least = INT64_MAX, most = INT64_MIN;
  for (int32_t slot = 0; slot < count; ++slot) {
    const int64_t expert = experts.at<Index>(slot);
    least = std::min(least, expert), most = std::max(most, expert);
    order[slot] = slot;
  }
  const uint64_t range = static_cast<uint64_t>(most) - least;
  for (int shift = 0; shift < 64 && range >> shift != 0; shift += kDigitBits) {
    const auto digit = [&](int32_t slot) {
      return ((static_cast<uint64_t>(experts.at<Index>(slot)) - least) >> shift) % kDigits;
    };
    int32_t starts[kDigits + 1] = {};
    for (int32_t slot = 0; slot < count; ++slot) ++starts[digit(slot) + 1];
    for (int d = 0; d < kDigits; ++d) starts[d + 1] += starts[d];
    for (int32_t i = 0; i < count; ++i) next[starts[digit(order[i])]++] = order[i];
    std::swap(order, next);
  }
  return order;
}

}  // namespace

void permute_tokens(const PermuteArgs& args) {
  const auto sort =
      args.experts.dtype() == ACL_INT32 ? sorted_slots<int32_t> : sorted_slots<int64_t>;
  const int32_t* order = sort(args.experts, args.workspace);
  for (int32_t row = 0; row < args.experts.rows(); ++row)
    args.row_of_slot.at<int32_t>(order[row]) = row;
  spread_rows(args.tokens, args.row_of_slot, args.top_k, args.permuted);
}

}  // namespace cann::CANN_ISA
