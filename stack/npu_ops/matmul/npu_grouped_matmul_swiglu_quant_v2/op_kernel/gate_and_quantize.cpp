#include "gate_and_quantize.h"

#include "kernels/mx_blocks.h"
#include "kernels/scaled_cast.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// What a row's peak is mapped to.
float largest_code(aclDataType dtype) {
  if (dtype == ACL_INT8) return 127;
  return dtype == ACL_HIFLOAT8 ? 32768 : minifloat_format(dtype).largest;
}

}  // namespace

void gate_and_quantize(const GateAndQuantizeArgs& args) {
  const int64_t width = args.sums.columns() / 2;
  MxRecipe recipe;
  recipe.dtype = args.dtype;
  parallel_rows(args.sums.rows(), 2 * width, [&](int64_t begin, int64_t end) {
    RowWriter<uint8_t> codes(args.y), mx_scales(args.scale);
    for (int64_t row = begin; row < end; ++row) {
      float* const values = &args.sums.at<float>(row);
      const float peak = max_magnitude(width, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
        const VecF gated = silu(load(values + j, lanes)) * load(values + width + j, lanes);
        store(values + j, gated, lanes);
        return gated;
      });
      if (args.is_mx) {
        quantize_mx(recipe, values, width, codes(row), mx_scales(row));
        continue;
      }
      const float scale = peak / largest_code(args.dtype);
      args.scale.at<float>(row) = scale;
      scaled_cast(values, width, Scaling::over(scale), args.dtype, codes(row));
    }
  });
}

}  // namespace cann::CANN_ISA
