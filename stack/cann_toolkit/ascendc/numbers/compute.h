// The arithmetic of the vector unit, on dense elements, with no checks.
#pragma once

#include <vector>

#include "ascendc/numbers/elements.h"

namespace softnpu {

inline constexpr int kMaxOperands = 4;

// operands[0] is the destination. It may be a source too, but must not overlap one in part.
void compute(Formula formula, const Elements* operands, int operand_count, int64_t count);

// Settles Overflow::kUsual, or overrules another choice, as the core's control word says.
Formula under_control(Formula formula, aclDataType result, uint64_t control);

// An element of a reduction. One that is masked out still holds its place in the tree of sums.
struct Term {
  uint64_t bits = 0;
  bool active = false;
};
struct Reduced {
  uint64_t bits;
  int64_t index;  // Of the first maximum or minimum.
};
// Neighbours are summed pairwise, and each sum is rounded to the type.
Reduced reduce(Reduction reduction, aclDataType type, const std::vector<Term>& terms);

}  // namespace softnpu
