// One rank's part of a cross-entropy. Two operators are this kernel.
#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct SumExpArgs {
  Matrix logits;
  Matrix exp_logits;  // float32, or the logits themselves.
  // Each is one column, with a row for each row of the logits.
  Matrix target, maximum, predicted, sum_exp, target_offset, target_mask;
  int64_t vocab_start = 0;
};
CANN_DECLARE_KERNEL(sum_exp_and_index_logit, SumExpArgs);

}  // namespace cann
