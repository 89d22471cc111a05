// The common formulas on float, half and bfloat16, as loops of the Vector layer.
#pragma once

#include "ascendc/numbers/elements.h"
#include "opdev/dispatch.h"

namespace cann {

struct DenseFormula {
  softnpu::Formula formula;
  const softnpu::Elements* operands;
  int operand_count;
  int64_t count;
  bool* done;  // Stays false if there is no loop for this formula.
};

CANN_DECLARE_KERNEL(dense_formula, DenseFormula);

}  // namespace cann

namespace softnpu {

inline bool compute_dense(Formula formula, const Elements* operands, int operand_count,
                          int64_t count) {
  bool done = false;
  cann::dispatch::dense_formula({formula, operands, operand_count, count, &done});
  return done;
}

}  // namespace softnpu
