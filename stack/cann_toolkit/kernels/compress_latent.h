// Rows of 512 floats as 4-bit codebook indices and a length. Two operators are this kernel.
#pragma once

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

struct CompressLatentArgs {
  static constexpr int64_t kWidth = 512, kCentroids = 16, kCodeBytes = kWidth / 2;

  // Checks the tensors. `bytes` is the output, with `row_bytes` for each row.
  CompressLatentArgs(const Tensor& latent_in, const Tensor& centroids_in, const Tensor& bytes,
                     int64_t row_bytes) {
    latent_in.require_dtype({ACL_FLOAT});
    latent_in.require_rank(2, 2);
    latent_in.require_shape({latent_in.shape[0], kWidth});
    centroids_in.require_dtype({ACL_FLOAT});
    centroids_in.require_numel(kCentroids);
    bytes.require_dtype({ACL_UINT8});
    bytes.require_shape({latent_in.shape[0], row_bytes});
    latent = Matrix(latent_in);
    centroids = Matrix::single_column(centroids_in);
    out = Matrix(bytes);
  }

  Matrix latent, centroids, out;
  // A column of float16. Without it, each length follows its row's codes, and then come zeros.
  Matrix lengths;
};
CANN_DECLARE_KERNEL(compress_latent, CompressLatentArgs);

}  // namespace cann
