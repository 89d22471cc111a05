#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct CompressLatentArgs {
  static constexpr int64_t kWidth = 512, kCentroids = 16, kRowBytes = 320;

  Matrix latent, out;
  Matrix centroids;  // One column.
};
CANN_DECLARE_KERNEL(compress_latent, CompressLatentArgs);

}  // namespace cann
