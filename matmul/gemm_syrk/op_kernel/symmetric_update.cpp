// The product is symmetric, so only its lower half is multiplied, in bands of columns. Each sum
// below a band's square on the diagonal also updates its mirror image.
#include "symmetric_update.h"

#include <algorithm>

#include "kernels/product_epilogue.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using cube::Span;

// A band's square is multiplied whole, which favours narrow ones. But each band packs the rows
// below it anew.
constexpr int64_t kNarrowBand = 64, kWideBand = 256;

// Finishes the mirror image of the sums in the rows from `first_row` on.
void finish_mirrored(const ScaledProduct& product, const cube::Result& result, int64_t first_row) {
  const int64_t skipped = std::max<int64_t>(first_row - result.rows.start, 0);
  const Span rows{result.rows.start + skipped, result.rows.count - skipped};
  if (rows.count <= 0) return;
  const int64_t stride = round_up(rows.count, kLanes);
  const Scratch<cube::Word> sums(round_up(result.columns.count, kLanes) * stride);
  const cube::PlainOperand lines(
      Matrix(Tensor::over(result.row(skipped), ACL_FLOAT, {rows.count, result.stride})), true);
  cube::pack_columns(cube::Engine::kFloat32, lines, {0, rows.count}, {0, result.columns.count},
                     sums.get(), stride);
  finish_product(product, {result.columns, rows, sums.get(), stride});
}

void update_band(cube::Engine engine, const ScaledProduct& product, Span band) {
  const Tensor& a = product.left;
  const int64_t rows = a.shape[0] - band.start;
  cube::multiply(engine, cube::PlainOperand(a.narrowed(0, band.start, rows)),
                 cube::PlainOperand(a.narrowed(0, band.start, band.count)),
                 {rows, band.count, a.shape[1]}, [&](cube::Result result) {
                   result.rows.start += band.start;
                   result.columns.start += band.start;
                   finish_mirrored(product, result, band.start + band.count);
                   finish_product(product, result);
                 });
}

Tensor matrix_at(Tensor matrices, int64_t index) {
  while (matrices.rank() > 2) {
    const int64_t size = matrices.shape[-3];
    matrices = matrices.selected(-3, index % size);
    index /= size;
  }
  return matrices;
}

}  // namespace

void symmetric_update(const SymmetricUpdateArgs& args) {
  if (args.c.numel() == 0) return;
  const cube::Engine engine = cube::engine_for(args.a.dtype);
  const int64_t size = args.c.shape[-1];
  const int64_t width = std::clamp(size / 8 / kNarrowBand * kNarrowBand, kNarrowBand, kWideBand);
  const int64_t bands = ceil_div(size, width);
  const int64_t tasks = args.c.shape.before(-2).numel() * bands;
  const double products = static_cast<double>(args.c.numel()) * (args.a.shape[-1] + 8);
  const int threads = products < 64.0 * kElementsPerThread ? 1 : thread_count();
  // The tallest bands come first, so the threads finish together.
  parallel_tasks(tasks, threads, [&](NextTask next) {
    ScaledProduct product;
    product.last_step = args.beta == 0 ? LastStep::kScale : LastStep::kAdd;
    product.alpha = args.alpha;
    product.beta = args.beta;
    for (int64_t task; (task = next()) >= 0;) {
      product.left = matrix_at(args.a, task / bands);
      product.other = product.out = matrix_at(args.c, task / bands);
      const int64_t start = task % bands * width;
      update_band(engine, product, {start, std::min(width, size - start)});
    }
  });
}

}  // namespace cann::CANN_ISA
