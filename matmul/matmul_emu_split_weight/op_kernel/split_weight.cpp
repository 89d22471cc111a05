// The halves are multiplied apart, as the operator defines: their sum would treat infinity
// otherwise.
#include "split_weight.h"

#include "cube/gemm.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {

void split_weight_matmul(const SplitWeightArgs& args) {
  const cube::Engine engine = cube::engine_for(ACL_BF16);
  const cube::Sizes sizes{args.y.shape[0], args.y.shape[1], args.x.shape[1]};
  const cube::PlainOperand x(args.x), high(args.high.transposed(0, 1)),
      low(args.low.transposed(0, 1));
  const Matrix y(args.y);
  cube::multiply(engine, x, high, sizes,
                 [&](const cube::Result& result) { cube::store_result(result, y); });
  cube::multiply(engine, x, low, sizes, [&, scale = args.low_scale](const cube::Result& result) {
    const cube::Span columns = result.columns;
    RowReader<float> reader(y, columns.count);
    for (int64_t i = 0; i < result.rows.count; ++i) {
      const float* first = reader(result.rows.start + i, columns.start, columns.count);
      float* second = result.row(i);
      for_each_vector(columns.count, [&](int64_t j, auto lanes) {
        store(second + j, fma(load(second + j), scale, load(first + j, lanes)));
      });
    }
    cube::store_result(result, y);
  });
}

}  // namespace cann::CANN_ISA
