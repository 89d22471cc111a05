// All heads of a token share its list of keys. So each token is a small dense attention of its own,
// in which the heads take the place of the queries.
#include "sparse_attention.h"

#include "cube/gemm.h"
#include "kernels/attention_rows.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// What the attentions of all tokens have in common. Call it on the launching thread.
AttentionGradArgs common_args(const SparseAttentionArgs& args) {
  AttentionGradArgs common = args.dense;
  common.sequences.resize(1);
  common.float32_products = cube::engine_for(common.query.dtype) == cube::Engine::kFloat32;
  return common;
}

class TokenAttention {
 public:
  TokenAttention(const SparseAttentionArgs& args, const AttentionGradArgs& common)
      : sparse_(args), args_(common) {}

  void move_to(const AttentionSequence& sequence, int64_t query) {
    const AttentionGradArgs& dense = sparse_.dense;
    const auto of_token = [&](const Tensor& tensor) {
      if (!tensor) return tensor;
      return tensor.narrowed(0, sequence.batch, 1)
          .narrowed(2, sequence.first_query + query, 1)
          .transposed(1, 2);
    };
    for (const auto member :
         {&AttentionArgs::query, &AttentionArgs::query_rope, &AttentionArgs::out})
      args_.*member = of_token(dense.*member);
    for (const auto member : {&AttentionGradArgs::grad_out, &AttentionGradArgs::grad_query,
                              &AttentionGradArgs::grad_query_rope})
      args_.*member = of_token(dense.*member);
    for (const auto member :
         {&AttentionArgs::key, &AttentionArgs::value, &AttentionArgs::key_rope}) {
      if (dense.*member && !dense.block_table)
        args_.*member = (dense.*member).narrowed(0, sequence.batch, 1);
    }
    args_.row_max = Matrix::single_column(of_token(sparse_.row_max));
    args_.row_sum = Matrix::single_column(of_token(sparse_.row_sum));
    choose_keys(Matrix::single_row(of_token(sparse_.indices)), sequence,
                sparse_.causal ? AttentionArgs::causal_keys(sequence, query) : sequence.keys);
    const int64_t count = chosen_.size();
    args_.sequences[0] = {0, 0, dense.heads(), 0, count, 0, 0, sequence.number, chosen_.data()};
  }

  void attend() const { attention(args_); }

  // Writes the query's gradients, and keeps those of the chosen keys and values.
  void differentiate() {
    const int64_t count = chosen_.size();
    key_grads_ = Scratch<float>(count * args_.features());
    value_grads_ = Scratch<float>(count * args_.value_features());
    args_.grad_key = Tensor::over(key_grads_.get(), ACL_FLOAT, {1, 1, count, args_.features()});
    args_.grad_value =
        Tensor::over(value_grads_.get(), ACL_FLOAT, {1, 1, count, args_.value_features()});
    attention_grad(args_);
  }

  // Adds those to the totals of the sequence's keys, or of its values.
  void add_gradients(bool of_values, int64_t first_key, float* totals) const {
    const int64_t width = of_values ? args_.value_features() : args_.features();
    const float* from = (of_values ? value_grads_ : key_grads_).get();
    for (const int64_t position : chosen_) {
      float* const to = totals + (position - first_key) * width;
      for_each_vector(width, [=](int64_t j, auto lanes) {
        store(to + j, load(to + j, lanes) + load(from + j, lanes), lanes);
      });
      from += width;
    }
  }

 private:
  void choose_keys(const Matrix& list, const AttentionSequence& sequence, int64_t visible) {
    chosen_.clear();
    for (int64_t c = 0; c < list.columns(); ++c) {
      const int64_t index = list.at<int32_t>(0, c);
      if (index == -1) break;
      require(index >= 0, kInvalid, "sparse_indices holds ", index,
              ", but its only negative value is -1");
      const int64_t first = index * sparse_.run_length;
      for (int64_t j = first; j < std::min(first + sparse_.run_length, visible); ++j)
        chosen_.push_back(sequence.first_key + j);
    }
  }

  const SparseAttentionArgs& sparse_;
  AttentionGradArgs args_;
  std::vector<int64_t> chosen_;
  Scratch<float> key_grads_, value_grads_;
};

// A key's gradient is added up in float32 and in the order of the queries, on any number of
// threads.
void differentiate_sequence(const SparseAttentionArgs& args, const AttentionSequence& sequence,
                            std::vector<TokenAttention>& tokens) {
  const AttentionGradArgs& dense = args.dense;
  const int64_t key_width = dense.features(), value_width = dense.value_features();
  const Scratch<float> totals(sequence.keys * (key_width + value_width));
  std::fill_n(totals.get(), sequence.keys * (key_width + value_width), 0.0f);
  float *const of_keys = totals.get(), *const of_values = of_keys + sequence.keys * key_width;

  const int64_t wave = tokens.size();
  for (int64_t first = 0; first < sequence.queries; first += wave) {
    const int64_t count = std::min(wave, sequence.queries - first);
    parallel_for(count, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        tokens[i].move_to(sequence, first + i);
        tokens[i].differentiate();
      }
    });
    parallel_for(2, 1, [&](int64_t begin, int64_t end) {
      for (int64_t side = begin; side < end; ++side) {
        for (int64_t i = 0; i < count; ++i)
          tokens[i].add_gradients(side == 1, sequence.first_key, side == 1 ? of_values : of_keys);
      }
    });
  }

  const auto round_into = [&](const Tensor& gradient, float* sums, int64_t stride) {
    cube::store_result(
        {{0, sequence.keys}, {0, gradient.shape[3]}, reinterpret_cast<cube::Word*>(sums), stride},
        head_of(gradient, sequence.batch, 0, {sequence.first_key, sequence.keys}));
  };
  if (sequence.keys == 0) return;
  round_into(dense.grad_key, of_keys, key_width);
  round_into(dense.grad_value, of_values, value_width);
  if (dense.key_rope) round_into(args.grad_key_rope, of_keys + dense.key.shape[3], key_width);
}

}  // namespace

void sparse_attention(const SparseAttentionArgs& args) {
  const AttentionGradArgs common = common_args(args);
  struct Token {
    const AttentionSequence* sequence;
    int64_t query;
  };
  std::vector<Token> tokens;
  for (const AttentionSequence& sequence : args.dense.sequences) {
    for (int64_t query = 0; query < sequence.queries; ++query) tokens.push_back({&sequence, query});
  }
  // A lone token leaves the threads to its own attention.
  parallel_tasks(tokens.size(), thread_count(), [&](NextTask next) {
    TokenAttention token(args, common);
    for (int64_t i; (i = next()) >= 0;) {
      token.move_to(*tokens[i].sequence, tokens[i].query);
      token.attend();
    }
  });
}

void sparse_attention_grad(const SparseAttentionArgs& args) {
  const AttentionGradArgs common = common_args(args);
  std::vector<TokenAttention> tokens;
  for (int i = 0; i < thread_count(); ++i) tokens.emplace_back(args, common);
  for (const AttentionSequence& sequence : args.dense.sequences)
    differentiate_sequence(args, sequence, tokens);
}

}  // namespace cann::CANN_ISA
