// Attention with an online softmax: the output so far is rescaled whenever a row's maximum grows.
#include "kernels/attention_decoding.h"
#include "kernels/attention_tiles.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

class ForwardWorker {
 public:
  ForwardWorker(const AttentionArgs& args, cube::Engine engine)
      : args_(args),
        engine_(engine),
        features_(args.value_features()),
        keys_(engine, PackedTokens::kLeft, PackedTokens::kOverFeatures),
        values_(engine, PackedTokens::kLeft, PackedTokens::kOverTokens),
        queries_(engine, PackedTokens::kRight, PackedTokens::kOverFeatures),
        sums_(features_ * kTileQueries) {}

  void attend(const AttentionSequence& sequence, int64_t head, Span rows) {
    pack_keys_and_values(sequence, head / args_.heads_per_key_head());
    queries_.pack(TokenRows(args_, sequence, TokenRows::kQueries), head, rows);
    std::fill_n(max_, kTileQueries, -kMaxFloat);  // Finite, so that a hidden row gives no NaN.
    std::fill_n(total_, kTileQueries, 0.0f);
    std::fill_n(sums_.get(), features_ * kTileQueries, 0.0f);

    const QueryBlock block(args_, sequence, head, rows);
    block.for_each_tile(engine_, keys_, queries_, tile_.get(), [&](Span keys) {
      for (int64_t q = 0; q < rows.count; q += kLanes) exponentiate(keys.count, q);
      if (block.drops()) block.drop(keys, tile_.get());
      cube::multiply_words(engine_, values_.left(keys.start),
                           tile_as_right(engine_, tile_.get(), keys.count, spare_.get()),
                           {sums_.get(), kTileQueries}, features_, rows.count,
                           cube::words_in(engine_, keys.count), true);
    });

    float factors[kTileQueries] = {};
    for (int64_t q = 0; q < rows.count; ++q) {
      factors[q] = finish_softmax(args_, sequence, head, rows.start + q, max_[q], total_[q]);
    }
    if (args_.out_scale) return store_quantised(sequence, head, rows, factors);
    const Span tokens{sequence.first_query, sequence.queries};
    store_transposed(sums_.get(), factors, head_of(args_.out, sequence.batch, head, tokens), rows);
  }

 private:
  void store_quantised(const AttentionSequence& sequence, int64_t head, Span rows,
                       const float* factors) {
    const Scratch<float> results(rows.count * features_);
    const Matrix matrix(Tensor::over(results.get(), ACL_FLOAT, {rows.count, features_}));
    store_transposed(sums_.get(), factors, matrix, {0, rows.count});
    for (int64_t q = 0; q < rows.count; ++q) {
      store_result_row(args_, sequence, head, rows.start + q, &results[q * features_], 1);
    }
  }

  void pack_keys_and_values(const AttentionSequence& sequence, int64_t head) {
    if (&sequence == packed_sequence_ && head == packed_head_) return;
    packed_sequence_ = &sequence, packed_head_ = head;
    keys_.pack(TokenRows(args_, sequence, TokenRows::kKeys), head, {0, sequence.keys});
    values_.pack(TokenRows(args_, sequence, TokenRows::kValues), head, {0, sequence.keys});
  }

  // Turns one vector of queries' scores into exp(score - max), and updates what depends on the max.
  void exponentiate(int64_t keys, int64_t q) {
    float* const scores = tile_.get() + q;
    const VecF before = load(max_ + q);
    VecF most = before, other = before;
    for (int64_t k = 0; k < keys; k += 2) {
      most = max(load(scores + k * kTileQueries), most);
      other = max(load(scores + std::min(k + 1, keys - 1) * kTileQueries), other);
    }
    most = max(most, other);
    VecF total{};
    for (int64_t k = 0; k < keys; ++k) {
      const VecF weight = exp(load(scores + k * kTileQueries) - most);
      store(scores + k * kTileQueries, weight);
      total += weight;
    }
    const VecF shrink = exp(before - most);
    store(max_ + q, most);
    store(total_ + q, fma(load(total_ + q), shrink, total));
    if (!any(before != most)) return;
    float* const sums = sums_.get() + q;
    for (int64_t d = 0, end = features_ * kTileQueries; d < end; d += kTileQueries) {
      store(sums + d, load(sums + d) * shrink);
    }
  }

  const AttentionArgs& args_;
  const cube::Engine engine_;
  const int64_t features_;
  const AttentionSequence* packed_sequence_ = nullptr;
  int64_t packed_head_ = 0;
  PackedTokens keys_, values_, queries_;
  Scratch<float> sums_, tile_{kTileSize};
  Scratch<cube::Word> spare_{kTileSize / 2};
  alignas(64) float max_[kTileQueries], total_[kTileQueries];
};

}  // namespace

void attention(const AttentionArgs& args) {
  decode_short_sequences(args);
  const cube::Engine engine = cube::engine_for(args.product_type());
  // A task is one block of queries of one head. Those of a head are neighbours, so that a thread
  // packs its keys once.
  const Scratch<int64_t> ends(args.sequences.size());
  int64_t tasks = 0, listed = 0;
  for (const auto& sequence : args.sequences) {
    if (!is_decoded(args, sequence))
      tasks += args.heads() * ceil_div(sequence.queries, kTileQueries);
    ends[listed++] = tasks;
  }
  if (tasks == 0) return;
  const int threads = args.query.numel() < kElementsPerThread / 4 ? 1 : thread_count();
  parallel_ranges(tasks, threads, [&](NextTask next) {
    ForwardWorker worker(args, engine);
    for (int64_t task; (task = next()) >= 0;) {
      const int64_t index = std::upper_bound(ends.get(), ends.get() + listed, task) - ends.get();
      const AttentionSequence& sequence = args.sequences[index];
      // Backwards, which puts the longest blocks of a causal head first.
      const int64_t blocks = ceil_div(sequence.queries, kTileQueries),
                    rest = ends[index] - 1 - task;
      const int64_t first = rest % blocks * kTileQueries;
      worker.attend(sequence, rest / blocks,
                    {first, std::min(kTileQueries, sequence.queries - first)});
    }
  });
}

}  // namespace cann::CANN_ISA
