// The layouts and lengths that sparse attention shares with the indexer, which chooses its keys.
#pragma once

#include "kernels/attention_checks.h"

namespace cann {

// A batch with one key head, whose lengths are tensors on the device.
class SparseBatch {
 public:
  struct Side {
    const char* layout;
    const char* layout_name;
    Tensor tokens, lengths;
  };

  SparseBatch(const Side& queries, const Side& keys, const Tensor& block_table, int64_t features)
      : query_layout_(one_of(queries.layout, queries.layout_name, {"BSND", "TND"})),
        key_layout_(one_of(keys.layout, keys.layout_name, {query_layout_, "PA_BSND"})),
        query_lengths_(queries.lengths),
        key_lengths_(keys.lengths) {
    queries.tokens.require_dtype(k16BitFloatTypes);
    keys.tokens.require_dtype_of(queries.tokens);
    args_.query = as_heads(queries.tokens, query_layout_);
    args_.key = as_heads(keys.tokens, is_paged() ? "BSND" : key_layout_);
    queries.tokens.require_that(args_.query.shape[3] == features, kInvalid, "a head must have ",
                                features, " features");
    keys.tokens.require_that(args_.key.shape[1] == 1 && args_.key.shape[3] == features, kInvalid,
                             "it must have one head of ", features, " features");
    check_lengths();
    check_paging(keys.tokens, block_table);
  }

  bool is_paged() const { return key_layout_ == "PA_BSND"; }
  bool is_packed() const { return query_layout_ == "TND"; }
  // The query, the key and the block table, with no sequences yet.
  const AttentionArgs& args() const { return args_; }

  // Views as [B, N, S, D] of a tensor that has a row for each query, or for each key.
  Tensor by_query(const Tensor& tensor, int64_t heads, int64_t features) const {
    if (!tensor) return tensor;
    const Shape& all = args_.query.shape;
    tensor.require_shape((is_packed() ? Shape{all[2]} : Shape{all[0], all[2]}) +
                         Shape{heads, features});
    return as_heads(tensor, query_layout_);
  }
  Tensor by_key(const Tensor& tensor, int64_t features) const {
    if (!tensor) return tensor;
    const Shape& all = args_.key.shape;
    tensor.require_shape((key_layout_ == "TND" ? Shape{all[2]} : Shape{all[0], all[2]}) +
                         Shape{1, features});
    return as_heads(tensor, is_paged() ? "BSND" : key_layout_);
  }

  // For the second phase: reads the lengths, and checks them and the block table.
  void read_sequences(AttentionArgs& args) const {
    const int64_t blocks = is_paged() ? args.block_table.columns() : 1;
    args.sequences =
        cut_into_sequences(batch_, read(query_lengths_, is_packed(), args.query.shape[2]),
                           read(key_lengths_, key_layout_ == "TND", blocks * args.key.shape[2]));
    require_blocks_in_cache(args);
  }

 private:
  static constexpr int64_t kPageUnit = 16, kLargestPage = 1024;

  void check_lengths() {
    require(query_lengths_ || !is_packed(), kInvalid, "the layout TND needs ", query_lengths_.name);
    require(key_lengths_ || key_layout_ == "BSND", kInvalid, "the layout ",
            std::string(key_layout_), " needs ", key_lengths_.name);
    batch_ = is_packed() ? query_lengths_.numel() : args_.query.shape[0];
    for (const Tensor* lengths : {&query_lengths_, &key_lengths_}) {
      lengths->require_dtype({ACL_INT32});
      lengths->require_shape({batch_});
    }
  }

  void check_paging(const Tensor& key, const Tensor& table) {
    require(table.present == is_paged(), kInvalid,
            "block_table goes with the layout PA_BSND, and only with it");
    if (!table) {
      return key.require_that(args_.key.shape[0] == args_.query.shape[0], kInvalid,
                              "its batch must be that of query, ", args_.query.shape[0]);
    }
    const int64_t page = args_.key.shape[2];
    key.require_that(page > 0 && page % kPageUnit == 0 && page <= kLargestPage, kInvalid,
                     "a block must hold a multiple of ", kPageUnit, " tokens, up to ",
                     kLargestPage);
    require_block_table(table, batch_);
    args_.block_table = Matrix(table);
  }

  static SequenceLengths read(const Tensor& tensor, bool cumulative, int64_t room) {
    SequenceLengths lengths{tensor.name, {}, cumulative, room};
    const Matrix column = Matrix::single_column(tensor);
    for (int64_t b = 0; b < column.rows(); ++b) lengths.values.push_back(column.at<int32_t>(b));
    return lengths;
  }

  std::string_view query_layout_, key_layout_;
  Tensor query_lengths_, key_lengths_;
  int64_t batch_ = 0;
  AttentionArgs args_;
};

// Whether a query sees no key after its own place, counted from the end of its sequence.
inline bool is_causal_mode(int64_t sparse_mode, int64_t pre_tokens, int64_t next_tokens) {
  require(sparse_mode == 0 || sparse_mode == 3, kInvalid, "sparse_mode is ", sparse_mode,
          ", but it must be 0 or 3");
  require(pre_tokens == INT64_MAX && next_tokens == INT64_MAX, kInvalid,
          "pre_tokens and next_tokens must keep their default, 2^63 - 1");
  return sparse_mode == 3;
}

// Whether some rows of the query belong to no sequence.
inline bool has_padded_queries(const AttentionArgs& args) {
  int64_t queries = 0;
  for (const AttentionSequence& sequence : args.sequences) queries += sequence.queries;
  return queries < args.query.shape[0] * args.query.shape[2];
}

inline void fill_bytes(const Tensor& tensor, uint8_t byte) {
  const Matrix rows(tensor);
  if (tensor) rows.fill_rows(0, rows.rows(), byte);
}

}  // namespace cann
