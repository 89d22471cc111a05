// Where attention finds the rows of its tokens, and how it finishes a row of its result.
#pragma once

#include "cube/engine.h"
#include "kernels/attention.h"
#include "kernels/stored_rows.h"

namespace cann::CANN_ISA {

using cube::Span;

// One head of one sequence of a [B, N, S, D] tensor, as [S, D].
inline Matrix head_of(const Tensor& tensor, int64_t batch, int64_t head, Span tokens) {
  return Matrix(
      tensor.selected(0, batch).selected(0, head).narrowed(0, tokens.start, tokens.count));
}

// The queries, keys or values of one sequence. They may be paged, chosen from a list, quantised, or
// continued in a second tensor. Each thread makes its own.
class TokenRows {
 public:
  enum Role { kQueries, kKeys, kValues };
  TokenRows(const AttentionArgs& args, const AttentionSequence& sequence, Role role);

  int64_t features() const { return features_; }
  aclDataType dtype() const { return tensor_.dtype; }
  int64_t element_size() const { return element_size_; }

  // Whether each row is dense memory of a float type. Only then has it an address.
  bool in_place() const { return in_place_; }
  const char* address(int64_t token, int64_t head) const {
    const Place place = place_of(token);
    return data_ +
           (place.outer * tensor_.strides[0] + place.row * tensor_.strides[2]) * element_size_ +
           head * head_bytes();
  }
  int64_t head_bytes() const { return tensor_.strides[1] * element_size_; }
  int64_t token_bytes() const { return tensor_.strides[2] * element_size_; }
  // How many tokens from this one on are token_bytes() apart, if the sequence has as many.
  int64_t evenly_spaced(int64_t token) const {
    return chosen_ ? 1 : tensor_.shape[2] - place_of(token).row;
  }

  // The rows of a head, if they are simply a part of one tensor. Otherwise it is absent.
  Matrix as_matrix(int64_t head) const;
  void widen_row(int64_t token, int64_t head, Span features, float* to) const;

 private:
  struct Place {
    int64_t outer, row;  // A batch or a block, and a row in it.
  };
  Place place_of(int64_t token) const {
    const int64_t position = chosen_ ? chosen_[token] : tokens_.start + token;
    if (!table_) return {sequence_.batch, position};
    const int64_t page = tensor_.shape[2];
    return {table_->at<int32_t>(sequence_.number, position / page), position % page};
  }
  void dequantise(int64_t token, int64_t head, Span features, float* row) const;

  const AttentionSequence& sequence_;
  const Tensor& tensor_;
  const char* const data_;
  const int64_t element_size_;
  const Matrix matrix_;
  Matrix rope_;
  Span tokens_;
  const Matrix* table_ = nullptr;
  const int64_t* chosen_ = nullptr;
  const Dequantisation* scales_ = nullptr;
  int64_t features_;
  bool in_place_;
};

// A few tokens of a TokenRows at a time, for the products of stored_rows.h. Rows that cannot be
// read in place are widened, and padded with zeros to depth().
class TokenRun {
 public:
  TokenRun(const AttentionArgs& args, const AttentionSequence& sequence, TokenRows::Role role);

  int64_t depth() const { return round_up(rows_.features(), kDotLanes); }
  aclDataType dtype() const { return in_place_ ? rows_.dtype() : ACL_FLOAT; }
  // To the StoredRows::kCount tokens from `first` on. The last before `end` stands for any later.
  void move_to(int64_t first, int64_t end);
  // Valid until the next call.
  StoredRows of_head(int64_t head);
  // Asks for the first cache lines of a token of the next run. The addresses need not be valid.
  void fetch_next(int64_t token) const {
    const auto first = reinterpret_cast<uintptr_t>(next_[token % StoredRows::kCount]);
    for (int line = 0; line < 4; ++line)
      __builtin_prefetch(reinterpret_cast<const void*>(first + 64 * line), 0, 2);
  }

 private:
  void locate(int64_t first, int64_t end, const char** addresses) const;

  const TokenRows rows_;
  const bool in_place_;
  Scratch<float> widened_;
  Span tokens_{0, 0};
  const char *now_[StoredRows::kCount], *next_[StoredRows::kCount];
};

// Widens a piece of a row of floats or int8. One column serves for all.
void widen_elements(const Matrix& matrix, int64_t row, Span columns, float* to);

// Ends the softmax of one query, whose exp(score - most) add up to `total`. Writes the statistics,
// and returns what the weighted sum of the values is to be multiplied by.
float finish_softmax(const AttentionArgs& args, const AttentionSequence& sequence, int64_t head,
                     int64_t query, float most, float total);

// Writes one query's sums times `factor` to `args.out`, which may be int8.
void store_result_row(const AttentionArgs& args, const AttentionSequence& sequence, int64_t head,
                      int64_t query, const float* sums, float factor);

}  // namespace cann::CANN_ISA
