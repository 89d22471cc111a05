// out = sum over i of parts[i] * softmax(log_sums)[i], for each row.
#include "merge.h"

#include <algorithm>
#include <cmath>

#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using Weights = float[MergeArgs::kMostParts][kLanes];

// The softmax over the parts, with a row in each lane.
void weigh_parts(const MergeArgs& args, int64_t first, int rows, Weights& weights) {
  const int64_t count = args.parts.size();
  VecF most = splat(-kMaxFloat), total{};
  for (int64_t i = 0; i < count; ++i) {
    for (int row = 0; row < rows; ++row) weights[i][row] = args.log_sums[i].at<float>(first + row);
    const VecF given = load(weights[i]);
    // Attention gives plus infinity for a query that sees no key.
    store(weights[i], given == kInfinity ? splat(-kInfinity) : given);
    most = max(load(weights[i]), most);
  }
  for (int64_t i = 0; i < count; ++i) {
    store(weights[i], exp(load(weights[i]) - most));
    total += load(weights[i]);
  }
  for (int64_t i = 0; i < count; ++i)
    store(weights[i], total == 0 ? VecF{} : load(weights[i]) / total);
  for (int row = 0; args.log_sum && row < rows; ++row) {
    // In float64, so that no libm's last bit shows.
    args.log_sum.at<float>(first + row) = most[row] + std::log(double{total[row]});
  }
}

template <class T>
void merge_rows(const MergeArgs& args, int64_t begin, int64_t end) {
  std::vector<RowReader<T>> readers(args.parts.begin(), args.parts.end());
  RowWriter<T> writer(args.out);
  Weights weights = {};
  for (int64_t row = begin; row < end; ++row) {
    const int lane = (row - begin) % kLanes;
    if (lane == 0) weigh_parts(args, row, std::min<int64_t>(kLanes, end - row), weights);
    const T* from[MergeArgs::kMostParts];
    float factors[MergeArgs::kMostParts];
    int used = 0;
    for (size_t i = 0; i < readers.size(); ++i) {
      if (weights[i][lane] == 0) continue;  // The row of a part with no keys may hold anything.
      from[used] = readers[i](row);
      factors[used++] = weights[i][lane];
    }
    T* const to = writer(row);
    for_each_pair(args.out.columns(), [&](int64_t j, auto lanes) {
      Pair sum{};
      for (int i = 0; i < used; ++i) {
        const Pair part = load_pair(from[i] + j, lanes);
        sum = {fma(part.first, factors[i], sum.first), fma(part.second, factors[i], sum.second)};
      }
      store_pair(to + j, sum, lanes);
    });
  }
}

}  // namespace

void merge_attentions(const MergeArgs& args) {
  parallel_rows(args.out.rows(), args.out.columns() * args.parts.size(),
                [&](int64_t begin, int64_t end) {
                  with_float_type(args.out.dtype(),
                                  [&](auto type) { merge_rows<decltype(type)>(args, begin, end); });
                });
}

}  // namespace cann::CANN_ISA
