#pragma once

#include <vector>

#include "kernels/rotary.h"

namespace cann {

struct MropeArgs {
  struct Projection {
    Matrix x, y;  // A row has all heads of a token.
  };

  Projection query, key;
  Matrix positions;  // A column for each token.
  Matrix cache;      // For each position, the cosines and then the sines.
  // For each pair of features, its row of `positions`. Empty if there is only one row.
  std::vector<int32_t> row_of_pair;
  int64_t head_size = 0;
  Pairing pairing = Pairing::kHalves;
};
CANN_DECLARE_KERNEL(mrope, MropeArgs);

}  // namespace cann
