// The library's calls on rows of numbers. An operand with no address is one that is not wanted.
#pragma once

#include "operands.h"

#pragma GCC visibility push(default)

namespace softnpu {

// In elements.
struct Rows {
  int64_t count, length, stride;
};

// A row's sum and its maximum each fill a block.
void softmax(const Caller& caller, const Operand& to, const Operand& from, const Operand& sums,
             const Operand& maxima, Rows rows);
void softmax_gradient(const Caller& caller, const Operand& to, const Operand& gradient,
                      const Operand& y, bool only_sums, Rows rows);
void running_sums(const Caller& caller, const Operand& to, const Operand& last_row,
                  const Operand& from, bool along_rows, Rows rows);

// (x - mean) / sqrt(variance + epsilon) * gamma + beta
struct Normalisation {
  Operand to, x, gamma, beta, means, variances, reciprocal_deviations;
  float epsilon;
  bool reads_moments;  // Otherwise they are worked out, and stored.
  bool stores_deviations;
};
void normalise(const Caller& caller, const Normalisation& normalisation, Rows rows);

// Means, and sums of squared deviations from them.
struct Moments {
  Operand means, squares;
};
void update_moments(const Caller& caller, const Moments& to, const Moments& from, const Operand& x,
                    int64_t length, float weight);

// How many values each lane has had. Without a tensor, the first `head` lanes differ from the rest.
struct LaneCounts {
  Operand tensor;
  int64_t lanes, head, in_head, in_tail;
};
// Gives the mean and the variance of all.
void merge_moments(const Caller& caller, const Moments& to, const Moments& from,
                   const LaneCounts& counts);

}  // namespace softnpu

#pragma GCC visibility pop
