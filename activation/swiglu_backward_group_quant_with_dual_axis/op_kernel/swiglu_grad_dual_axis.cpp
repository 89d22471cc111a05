#include "swiglu_grad_dual_axis.h"

#include "kernels/clipped_swiglu_gradient.h"
#include "kernels/gated.h"
#include "kernels/mx_fused.h"

namespace cann::CANN_ISA {
namespace {

template <class T, bool kClamps>
void gradient_tile(const T* grad_y, const GatedStretch<T>& x, const SwigluAttributes& a,
                   float weight, MxTiles tiles) {
  const auto weigh = [weight](VecF dy) { return dy * weight; };
  gated_grad_row(grad_y, x.gate, x.up, tiles.part<T>(0), tiles.part<T>(1), x.count, x.next_row,
                 Streaming(0),
                 clipped_swiglu_gradient<T, kClamps>(a.limit, a.alpha, a.bias, weigh));
}

// Threads share a row, so each tile has its own part of grad_weight. They are added in order.
void add_up_parts(const float* parts, int64_t per_row, const Matrix& grad_weight) {
  with_float_type(grad_weight.dtype(), [&](auto type) {
    using W = decltype(type);
    for (int64_t row = 0; row < grad_weight.rows(); ++row) {
      float sum = 0;
      for (int64_t i = 0; i < per_row; ++i) sum += parts[row * per_row + i];
      grad_weight.at<W>(row) = narrow<W>(sum);
    }
  });
}

}  // namespace

void swiglu_grad_dual_axis(const SwigluGradDualAxisArgs& args) {
  const int64_t tiles_per_row = ceil_div(args.grad_y.columns(), kTile);
  const Scratch<float> parts(args.weight.rows() * tiles_per_row);
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    const auto gradient =
        args.attributes.limit > 0 ? gradient_tile<T, true> : gradient_tile<T, false>;
    quantize_fused(args.grad_x, 2, [&](MxRun run) {
      GatedReader<T> x(args.x, Halves::kGateFirst);
      RowReader<T> grad_y(args.grad_y, kTile), origin(args.origin, kTile);
      run([&](int64_t row, int64_t j, int64_t n, MxTiles tiles) {
        const T* dy = grad_y(row, j, n);
        const float weight = args.weight ? float_at(args.weight, row) : 1.0f;
        gradient(dy, x(row, j, n), args.attributes, weight, tiles);
        if (args.weight) parts[row * tiles_per_row + j / kTile] = dot(dy, origin(row, j, n), n);
      });
    });
  });
  if (args.weight) add_up_parts(parts.get(), tiles_per_row, args.grad_weight);
}

}  // namespace cann::CANN_ISA
