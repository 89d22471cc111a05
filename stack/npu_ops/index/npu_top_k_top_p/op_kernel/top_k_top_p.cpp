// Both filters reject a prefix of the sorted row. Vector passes narrow down where that prefix ends,
// so only the few logits near that place are sorted.
#include "top_k_top_p.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/float_rows.h"
#include "kernels/indices.h"
#include "kernels/softmax_row.h"

namespace cann::CANN_ISA {
namespace {

// Rejects the logits below `least`, and the first `ties` that equal it.
struct Cut {
  float least = -kInfinity;
  int64_t ties = 0;
};

// Calls visit(index), in order, for the values from `low` to `high`. It is fast if they are few.
template <class F>
void for_each_between(const float* values, int64_t count, float low, float high, F visit) {
  for_each_vector(count, [&](int64_t j, auto lanes) {
    const VecF v = load(values + j, lanes);
    const VecI inside = where_covered(lanes, (v >= low) & (v <= high), VecI{});
    if (!any(inside)) return;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (inside[lane]) visit(j + lane);
    }
  });
}

// It reorders the values.
float kth_largest(float* values, int64_t count, int64_t k) {
  std::nth_element(values, values + k - 1, values + count, std::greater<float>());
  return values[k - 1];
}

// A value that at least k logits reach. The row is folded into groups, and k of their maxima reach
// the k-th largest maximum. With four groups for each of the k, few other logits do.
float bound_of_top_k(const float* logits, int64_t count, int64_t k) {
  const int64_t groups = round_up(4 * k, 64);
  if (count < 2 * groups) return -kInfinity;
  const Scratch<float> scratch(groups);
  float* maxima = scratch.get();
  std::copy_n(logits, groups, maxima);
  for (int64_t start = groups; start + groups <= count; start += groups) {
    for (int64_t j = 0; j < groups; j += kLanes)
      store(maxima + j, max(load(maxima + j), load(logits + start + j)));
  }
  return kth_largest(maxima, groups, k);
}

// Leaves in `kept` the logits that reach the k-th largest, and returns that.
float keep_top_k(const float* logits, int64_t count, int64_t k, std::vector<float>& kept) {
  kept.clear();
  for_each_between(logits, count, bound_of_top_k(logits, count, k), kInfinity,
                   [&](int64_t i) { kept.push_back(logits[i]); });
  const float least = kth_largest(kept.data(), kept.size(), k);
  kept.erase(std::remove_if(kept.begin(), kept.end(), [=](float logit) { return logit < least; }),
             kept.end());
  return least;
}

float weight_below(const float* logits, const float* weights, int64_t count, float limit) {
  return accumulate(count, [=](VecF sum, int64_t j, auto lanes) {
    return sum + (load(logits + j, lanes) < limit ? load(weights + j, lanes) : VecF{});
  });
}

// Rejects the smallest logits while their softmax adds up to at most 1 - p. `maximum` is finite.
Cut top_p_cut(const float* logits, int64_t count, float maximum, float p) {
  constexpr float kWeightless = 100;  // So far below the maximum, a weight is 0 in float32.
  constexpr int64_t kFewEnoughToSort = 16;
  const Scratch<float> weights(count);
  const float budget = (1.0f - p) * store_softmax_weights(logits, count, maximum, weights.get());

  // The first logit that stays is from `low` to `high`. Those below `low` weigh `rejected`.
  float low = maximum - kWeightless, high = maximum;
  double rejected = 0;
  for (int64_t expected = count; expected > kFewEnoughToSort; expected /= 2) {
    const float middle = low + (high - low) / 2;
    const float weight = weight_below(logits, weights.get(), count, middle);
    if (weight > budget) {
      high = middle;
    } else {
      low = middle;
      rejected = weight;
    }
  }

  std::vector<std::pair<float, float>> near;  // Logits and their weights.
  for_each_between(logits, count, low, high,
                   [&](int64_t i) { near.emplace_back(logits[i], weights[i]); });
  std::sort(near.begin(), near.end());
  Cut cut{near[0].first};
  for (size_t i = 0; i + 1 < near.size(); ++i) {
    rejected += near[i].second;
    if (rejected > budget) break;
    cut = {near[i + 1].first, near[i + 1].first == cut.least ? cut.ties + 1 : 0};
  }
  return cut;
}

void reject(float* logits, int64_t count, Cut cut) {
  if (cut.ties > 0) {
    for_each_between(logits, count, cut.least, cut.least, [&](int64_t i) {
      if (cut.ties-- > 0) logits[i] = -kInfinity;
    });
  }
  for_each_vector(count, [logits, least = cut.least](int64_t j, auto lanes) {
    const VecF logit = load(logits + j, lanes);
    store(logits + j, logit < least ? splat(-kInfinity) : logit, lanes);
  });
}

Cut cut_of_row(const TopKTopPArgs& args, int64_t row, const float* logits,
               std::vector<float>& kept) {
  const int64_t count = args.logits.columns();
  const int64_t k = args.k ? index_within(args.k.at<int32_t>(row), 1, count + 1, "k") : count;
  float p = 1;
  if (args.p) read_row(args.p, row, &p);
  require(p >= 0 && p <= 1, kInvalid, "p holds ", double{p}, ", but it must be from 0 to 1");

  const float maximum = row_maximum(logits, count);
  if (maximum != maximum) return {};
  const bool applies_p = args.p && __builtin_isfinite(maximum);
  if (k == count) return applies_p ? top_p_cut(logits, count, maximum, p) : Cut{};
  const float least = keep_top_k(logits, count, k, kept);
  return applies_p ? top_p_cut(kept.data(), kept.size(), maximum, p) : Cut{least};
}

}  // namespace

void top_k_top_p(const TopKTopPArgs& args) {
  const int64_t count = args.logits.columns();
  parallel_rows(args.logits.rows(), count, [&](int64_t begin, int64_t end) {
    const Scratch<float> logits(count);
    std::vector<float> kept;
    for (int64_t row = begin; row < end; ++row) {
      read_row(args.logits, row, logits.get());
      reject(logits.get(), count, cut_of_row(args, row, logits.get(), kept));
      write_row(args.y, row, logits.get());
    }
  });
}

}  // namespace cann::CANN_ISA
