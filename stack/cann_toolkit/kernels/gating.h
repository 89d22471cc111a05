// Choosing each token's experts from its logits. Two operators are this kernel.
#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// p is the softmax or sigmoid of a row of logits. The k experts with the greatest p + bias win, and
// their p are their weights.
struct GatingArgs {
  Matrix logits;
  Matrix weights, experts;  // [tokens, k]; the experts are int32.
  Matrix bias;              // Optional: one row.
  Matrix probabilities;     // Optional: p, in float32.
  bool uses_sigmoid = false;

  // The experts form equal groups, of which only the best few take part.
  int64_t groups = 1, kept_groups = 1;
  bool scores_two = false;  // Whether a group's score is the sum of its two best, or else its best.

  // Optional: in place of the winners, token t gets the row token_ids[t] of this table.
  Matrix token_ids, expert_table;

  bool normalizes = false;  // Whether the weights are divided by their sum plus epsilon.
  float epsilon = 0.0f, factor = 1.0f;
};
CANN_DECLARE_KERNEL(choose_experts, GatingArgs);

// Checks the three tensors that every gate has.
inline GatingArgs checked_gating_args(const Tensor& x, int64_t k, const Tensor& y,
                                      const Tensor& experts) {
  x.require_dtype(kFloatTypes);
  x.require_that(x.shape[-1] <= INT32_MAX, kInvalid, "an int32 must count its experts");
  require(k >= 1 && k <= x.shape[-1], kInvalid, "k is ", k, ", but it must be from 1 to the ",
          x.shape[-1], " experts");
  y.require_dtype_of(x);
  experts.require_dtype({ACL_INT32});
  for (const Tensor* result : {&y, &experts}) result->require_shape(x.shape.with(-1, k));
  GatingArgs args;
  args.logits = Matrix(x);
  args.weights = Matrix(y);
  args.experts = Matrix(experts);
  return args;
}

}  // namespace cann
