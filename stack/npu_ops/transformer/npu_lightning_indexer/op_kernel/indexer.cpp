// score[i, j] = sum over heads of weights[i, h] * max(0, query[i, h] . key[j]).
// The heads of a query are the rows of a product on Cube, and the keys are its columns. So the sum
// over heads needs no reduction across lanes.
#include "indexer.h"

#include "cube/gemm.h"
#include "kernels/attention_tiles.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

// So many queries share each packing of the keys. At 64 heads they fill half of a second-level
// cache.
constexpr int64_t kQueries = 16;
// One panel of 128 features, which stays in the first-level cache.
constexpr int64_t kKeys = 64;

struct Ranked {
  uint64_t bits;  // The score's, in an order that puts the best first, and then the position.
  bool operator<(Ranked other) const { return bits < other.bits; }
};

// NaN counts as the greatest score, as in torch.
Ranked ranked(float score, uint32_t position) {
  const uint32_t bits = bit_cast<uint32_t>(score);
  const uint32_t order = score != score ? 0 : bits & kSignBit ? bits : ~bits & ~kSignBit;
  return {uint64_t{order} << 32 | position};
}

class QueryGroup {
 public:
  QueryGroup(const IndexerArgs& args, cube::Engine engine, const AttentionSequence& sequence,
             Span queries)
      : args_(args), engine_(engine), sequence_(sequence), queries_(queries) {}

  void choose_keys() {
    const Tensor rows = of_group(args_.batch.query);
    packed_queries_.pack(Matrix(rows), {0, queries_.count * heads_});
    widen_elements(Matrix::single_row(of_group(args_.weights)), 0, {0, queries_.count * heads_},
                   weights_.get());
    parallel_rows(stride_ / kKeys, queries_.count * heads_ * kKeys,
                  [&](int64_t begin, int64_t end) { score(begin * kKeys, end * kKeys); });
    parallel_rows(queries_.count, 8 * stride_, [&](int64_t begin, int64_t end) {
      for (int64_t q = begin; q < end; ++q) store_best(q);
    });
  }

 private:
  // As [queries, N, D].
  Tensor of_group(const Tensor& tensor) const {
    return tensor.selected(0, sequence_.batch)
        .narrowed(1, sequence_.first_query + queries_.start, queries_.count)
        .transposed(0, 1);
  }

  int64_t visible(int64_t q) const {
    return args_.causal ? AttentionArgs::causal_keys(sequence_, queries_.start + q)
                        : sequence_.keys;
  }

  void score(int64_t begin, int64_t end) const {
    const TokenRows rows(args_.batch, sequence_, TokenRows::kKeys);
    PackedTokens keys(engine_, PackedTokens::kRight, PackedTokens::kOverFeatures);
    const Scratch<float> dots(heads_ * kKeys);
    for (int64_t first = begin; first < end; first += kKeys) {
      const int64_t count = std::min(kKeys, sequence_.keys - first);
      keys.pack(rows, 0, {first, count});
      for (int64_t q = 0; q < queries_.count; ++q) {
        if (first >= visible(q)) continue;
        cube::multiply_words(engine_, packed_queries_.left(q * heads_), keys.right(),
                             {dots.get(), kKeys}, heads_, count,
                             cube::words_in(engine_, rows.features()), false);
        add_heads(dots.get(), &weights_[q * heads_], &scores_[q * stride_ + first]);
      }
    }
  }

  void add_heads(const float* dots, const float* weights, float* scores) const {
    VecF sums[kKeys / kLanes] = {};
    for (int64_t head = 0; head < heads_; ++head, dots += kKeys) {
#pragma GCC unroll 16
      for (int v = 0; v < kKeys / kLanes; ++v)
        sums[v] = fma(at_least(load(dots + v * kLanes), 0), weights[head], sums[v]);
    }
    for (int v = 0; v < kKeys / kLanes; ++v) store(scores + v * kLanes, sums[v]);
  }

  void store_best(int64_t q) const {
    const int64_t keys = visible(q), room = args_.indices.shape[3], kept = std::min(keys, room);
    const float* const scores = scores_.get() + q * stride_;
    const Scratch<Ranked> order(keys);
    for (int64_t j = 0; j < keys; ++j) order[j] = ranked(scores[j], j);
    std::nth_element(order.get(), order.get() + kept, order.get() + keys);
    std::sort(order.get(), order.get() + kept);

    const Matrix indices(of_group(args_.indices));
    RowWriter<int32_t> writer(indices);
    int32_t* const positions = writer(q);
    for (int64_t i = 0; i < kept; ++i) positions[i] = static_cast<uint32_t>(order[i].bits);
    std::fill(positions + kept, positions + room, -1);
    if (!args_.scores) return;
    const Scratch<float> best(room);
    for (int64_t i = 0; i < room; ++i) best[i] = i < kept ? scores[positions[i]] : -kInfinity;
    cube::store_result({{q, 1}, {0, room}, reinterpret_cast<cube::Word*>(best.get()), room},
                       Matrix(of_group(args_.scores)));
  }

  const IndexerArgs& args_;
  const cube::Engine engine_;
  const AttentionSequence& sequence_;
  const Span queries_;
  const int64_t heads_ = args_.batch.heads();
  const int64_t stride_ = round_up(visible(queries_.count - 1), kKeys);
  PackedTokens packed_queries_{engine_, PackedTokens::kLeft, PackedTokens::kOverFeatures};
  Scratch<float> weights_{queries_.count * heads_}, scores_{queries_.count * stride_};
};

}  // namespace

void lightning_indexer(const IndexerArgs& args) {
  const cube::Engine engine = cube::engine_for(args.batch.query.dtype);
  struct Task {
    const AttentionSequence* sequence;
    Span queries;
  };
  std::vector<Task> tasks;
  for (const AttentionSequence& sequence : args.batch.sequences) {
    for (int64_t first = 0; first < sequence.queries; first += kQueries)
      tasks.push_back({&sequence, {first, std::min(kQueries, sequence.queries - first)}});
  }
  cube::for_each_product(
      tasks.size(),
      [&](int64_t i) {
        return cube::Sizes{tasks[i].queries.count * args.batch.heads(), tasks[i].sequence->keys,
                           args.batch.features()};
      },
      [&](int64_t i) {
        QueryGroup(args, engine, *tasks[i].sequence, tasks[i].queries).choose_keys();
      });
}

}  // namespace cann::CANN_ISA
