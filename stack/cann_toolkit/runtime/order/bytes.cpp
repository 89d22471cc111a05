#include "runtime/order/bytes.h"

#include <algorithm>
#include <array>

#include "runtime/order/lock.h"

namespace cann::runtime {
namespace {

// Slices of one tensor take a few steps. Only unrelated strides need many, and this bounds them to
// about a millisecond.
constexpr int kSearchSteps = 1 << 16;

}  // namespace

// Drops the axes that add nothing, and merges each into the one below if the two leave no gap.
void Bytes::simplify(Pattern& axes) {
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.stride < b.stride; });
  size_t kept = 0;
  for (const Axis axis : axes) {
    if (axis.stride == 0 || axis.last == 0) continue;
    Axis* const below = kept > 0 ? &axes[kept - 1] : nullptr;
    if (below && axis.stride % below->stride == 0 &&
        axis.stride / below->stride <= below->last + 1) {
      below->last += axis.stride / below->stride * axis.last;
    } else {
      axes[kept++] = axis;
    }
  }
  axes.resize(kept);
  std::reverse(axes.begin(), axes.end());
}

std::shared_ptr<const Bytes::Pattern> Bytes::pattern_of(const softNpuRange& range) {
  const auto element = static_cast<int64_t>(range.elementSize);
  Pattern& axes = immortal<Pattern>();
  axes.assign(1, {1, element - 1});
  for (uint64_t i = 0; i < range.rank; ++i) {
    if (range.dims[i] > 1) axes.push_back({range.strides[i] * element, range.dims[i] - 1});
  }
  simplify(axes);
  const bool is_dense = axes.empty() || (axes.size() == 1 && axes[0].stride == 1);
  if (is_dense) return nullptr;
  // A loop meets the same few patterns again and again, so sharing them spares it two mallocs.
  auto& recent = immortal<std::array<std::shared_ptr<const Pattern>, 61>>();
  auto& shared =
      recent[static_cast<uint64_t>(axes.front().stride + axes.back().last) % recent.size()];
  if (!shared || *shared != axes) shared = std::make_shared<const Pattern>(axes);
  return shared;
}

bool Bytes::can_sum_to(int64_t target, const Axis* axis, const Axis* end, int& budget) {
  if (axis == end) return target == 0;
  int64_t rest = 0;  // The most that the axes below can add.
  for (const Axis* below = axis + 1; below != end; ++below) rest += below->stride * below->last;
  int64_t i = std::min(axis->last, target / axis->stride);
  for (; i >= 0 && target - i * axis->stride <= rest && --budget > 0; --i) {
    if (can_sum_to(target - i * axis->stride, axis + 1, end, budget)) return true;
  }
  return false;
}

// A pattern is the same backwards. So a shared byte is some way up from this set's first byte, and
// some way down from the other's last, and the two ways add up to the distance between those.
bool Bytes::shares_a_byte_with(const Bytes& other) const {
  if (!comes_near(other)) return false;
  if (!has_gaps() && !other.has_gaps()) return true;
  Pattern axes;
  for (const Bytes* set : {this, &other}) {
    if (set->has_gaps()) {
      axes.insert(axes.end(), set->pattern_->begin(), set->pattern_->end());
    } else {
      axes.push_back({1, static_cast<int64_t>(set->size()) - 1});
    }
  }
  simplify(axes);
  int budget = kSearchSteps;
  return can_sum_to(other.end_ - 1 - begin_, axes.data(), axes.data() + axes.size(), budget);
}

bool Bytes::has_the_same_pattern_as(const Bytes& other) const {
  return begin_ == other.begin_ && other.has_gaps() && *pattern_ == *other.pattern_;
}

}  // namespace cann::runtime
