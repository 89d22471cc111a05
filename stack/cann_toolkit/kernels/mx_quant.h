// MX quantisation of a matrix: along its rows, down its columns, or both in one pass.
#pragma once

#include "kernels/mx_recipe.h"
#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// Both are bytes. Down the columns, a row of `scales` has a pair for each column.
struct MxOutput {
  Matrix codes, scales;
};

struct MxQuantArgs {
  Matrix x;  // For values that an operator computes: only their sizes and dtype.
  MxRecipe recipe;
  MxOutput along_rows, down_columns;  // Either may be absent.
  // Blocks down the columns start again every `batch_rows` rows, or else at each group.
  int64_t batch_rows = 0;
  Matrix group_ends;
  bool groups_cover_x = false;  // Whether groups that end before the last row are an error.
};
CANN_DECLARE_KERNEL(mx_quant, MxQuantArgs);

}  // namespace cann
