// Copying tokens to the rows of their experts. Only kernel files can include this.
#pragma once

#include "opdev/matrix.h"

namespace cann::CANN_ISA {

// Token t has `top_k` slots in the int32 column `row_of_slot`, from t * top_k on. Each names a row
// of `permuted` that gets a copy of the token. A row that is out of range is skipped.
void spread_rows(const Matrix& tokens, const Matrix& row_of_slot, int64_t top_k,
                 const Matrix& permuted);

}  // namespace cann::CANN_ISA
