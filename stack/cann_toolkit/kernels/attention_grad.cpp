// The gradients of attention. Each tile's weights are recomputed from the row maxima and sums. One
// thread makes all the gradients of a key head, so no sum depends on the number of threads.
#include "cube/gemm.h"
#include "kernels/attention_tiles.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

// The float32 gradient of the keys or the values of one head.
class TokenSums {
 public:
  TokenSums(int64_t tokens, int64_t features)
      : tokens_(tokens),
        features_(features),
        stride_(round_up(features, kLanes)),
        sums_(tokens * stride_) {
    std::fill_n(sums_.get(), tokens * stride_, 0u);
  }

  void add(cube::Engine engine, Span keys, cube::LeftWords tile, const PackedTokens& rows,
           int64_t queries) {
    cube::multiply_words(engine, tile, rows.right(), {&sums_[keys.start * stride_], stride_},
                         keys.count, features_, cube::words_in(engine, queries), true);
  }

  void store(const Matrix& out) const {
    cube::store_result({{0, tokens_}, {0, features_}, sums_.get(), stride_}, out);
  }

 private:
  int64_t tokens_, features_, stride_;
  Scratch<cube::Word> sums_;
};

class KeyHeadGradients {
 public:
  KeyHeadGradients(const AttentionGradArgs& args, cube::Engine engine,
                   const AttentionSequence& sequence, int64_t key_head)
      : args_(args), engine_(engine), sequence_(sequence), key_head_(key_head) {}

  void compute() {
    const Span all{0, sequence_.keys};
    const TokenRows keys(args_, sequence_, TokenRows::kKeys);
    keys_.pack(keys, key_head_, all);
    keys_transposed_.pack(keys, key_head_, all);
    values_.pack(TokenRows(args_, sequence_, TokenRows::kValues), key_head_, all);
    const int64_t group = args_.heads_per_key_head();
    for (int64_t head = key_head_ * group; head < (key_head_ + 1) * group; ++head) {
      for (int64_t q = 0; q < sequence_.queries; q += kTileQueries) {
        add_block(head, {q, std::min(kTileQueries, sequence_.queries - q)});
      }
    }
    grad_keys_.store(of_key_head(args_.grad_key));
    grad_values_.store(of_key_head(args_.grad_value));
  }

 private:
  Matrix of_key_head(const Tensor& tensor) const {
    return head_of(tensor, sequence_.batch, key_head_, {sequence_.first_key, sequence_.keys});
  }
  Matrix of_head(const Tensor& tensor, int64_t head) const {
    return head_of(tensor, sequence_.batch, head, {sequence_.first_query, sequence_.queries});
  }

  void read_statistics(int64_t head, Span rows, const Matrix& grad_out) {
    const Matrix out = of_head(args_.out, head);
    with_float_type(out.dtype(), [&](auto type) {
      RowReader<decltype(type)> out_rows(out), grad_rows(grad_out);
      for (int64_t q = 0; q < rows.count; ++q) {
        const int64_t token = rows.start + q, row = args_.statistics_row(sequence_, head, token);
        const float total = args_.row_sum.at<float>(row);
        max_[q] = args_.row_max.at<float>(row);
        reciprocal_[q] = total != 0 ? 1 / total : 0;
        mean_grad_[q] = dot(out_rows(token), grad_rows(token), out.columns());
      }
    });
  }

  // Leaves the softmax in weights_, and the gradient of the unscaled scores in grads_.
  void differentiate_softmax(int64_t keys, int64_t queries) {
    float *const weights = weights_.get(), *const grads = grads_.get();
    const float scale = args_.scale;
    for (int64_t q = 0; q < queries; q += kLanes) {
      const VecF most = load(max_ + q), reciprocal = load(reciprocal_ + q),
                 mean = load(mean_grad_ + q);
      for (int64_t at = q; at < keys * kTileQueries; at += kTileQueries) {
        const VecF weight = exp(load(weights + at) - most) * reciprocal;
        store(weights + at, weight);
        store(grads + at, (load(grads + at) - mean) * scale * weight);
      }
    }
  }

  void add_block(int64_t head, Span rows) {
    const TokenRows query(args_, sequence_, TokenRows::kQueries);
    const Matrix grad_out = of_head(args_.grad_out, head);
    queries_.pack(query, head, rows);
    query_rows_.pack(query, head, rows);
    grad_out_.pack(grad_out, rows);
    grad_out_rows_.pack(grad_out, rows);
    read_statistics(head, rows, grad_out);
    std::fill_n(grad_queries_.get(), query.features() * kTileQueries, 0.0f);

    const QueryBlock block(args_, sequence_, head, rows);
    block.for_each_tile(engine_, keys_, queries_, weights_.get(), [&](Span keys) {
      const auto as_left = [&](const Scratch<float>& tile) {
        return tile_as_left(engine_, tile.get(), keys.count, rows.count, spare_.get());
      };
      cube::multiply_words(engine_, values_.left(keys.start), grad_out_.right(),
                           {grads_.get(), kTileQueries}, keys.count, rows.count,
                           cube::words_in(engine_, grad_out.columns()), false);
      if (block.drops()) block.drop(keys, grads_.get());
      differentiate_softmax(keys.count, rows.count);
      if (block.drops()) block.drop(keys, weights_.get());
      grad_values_.add(engine_, keys, as_left(weights_), grad_out_rows_, rows.count);
      grad_keys_.add(engine_, keys, as_left(grads_), query_rows_, rows.count);
      cube::multiply_words(engine_, keys_transposed_.left(keys.start),
                           tile_as_right(engine_, grads_.get(), keys.count, spare_.get()),
                           {grad_queries_.get(), kTileQueries}, query.features(), rows.count,
                           cube::words_in(engine_, keys.count), true);
    });
    float ones[kTileQueries];
    std::fill_n(ones, kTileQueries, 1.0f);
    store_transposed(grad_queries_.get(), ones, of_head(args_.grad_query, head), rows);
    if (!args_.query_rope) return;
    store_transposed(&grad_queries_[args_.query.shape[3] * kTileQueries], ones,
                     of_head(args_.grad_query_rope, head), rows);
  }

  using P = PackedTokens;
  const AttentionGradArgs& args_;
  const cube::Engine engine_;
  const AttentionSequence& sequence_;
  const int64_t key_head_;
  P keys_{engine_, P::kLeft, P::kOverFeatures}, keys_transposed_{engine_, P::kLeft, P::kOverTokens};
  P values_{engine_, P::kLeft, P::kOverFeatures};
  P queries_{engine_, P::kRight, P::kOverFeatures}, query_rows_{engine_, P::kRight, P::kOverTokens};
  P grad_out_{engine_, P::kRight, P::kOverFeatures},
      grad_out_rows_{engine_, P::kRight, P::kOverTokens};
  TokenSums grad_keys_{sequence_.keys, args_.features()};
  TokenSums grad_values_{sequence_.keys, args_.value.shape[-1]};
  Scratch<float> grad_queries_{args_.features() * kTileQueries};
  Scratch<float> weights_{kTileSize}, grads_{kTileSize};
  Scratch<cube::Word> spare_{kTileSize / 2};
  // mean_grad_ is the softmax-weighted mean of the weights' gradients: out times grad_out.
  alignas(64) float max_[kTileQueries] = {}, reciprocal_[kTileQueries] = {},
                    mean_grad_[kTileQueries] = {};
};

}  // namespace

void attention_grad(const AttentionGradArgs& args) {
  const cube::Engine engine = cube::engine_for(args.product_type());
  const int64_t key_heads = args.key.shape[1];
  const int threads = args.query.numel() < kElementsPerThread / 4 ? 1 : thread_count();
  parallel_tasks(args.sequences.size() * key_heads, threads, [&](NextTask next) {
    for (int64_t task; (task = next()) >= 0;) {
      KeyHeadGradients(args, engine, args.sequences[task / key_heads], task % key_heads).compute();
    }
  });
}

}  // namespace cann::CANN_ISA
