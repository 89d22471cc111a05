#include "split_weight.h"

#include <algorithm>
#include <atomic>

#include "cube/gemm.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// The float32 weight that the halves were split from.
class Rejoined final : public cube::Operand {
 public:
  explicit Rejoined(const SplitWeightArgs& args)
      : Operand(ACL_FLOAT, lines_of(args.high.transposed(0, 1)).along_depth),
        high_(along_depth ? args.high.transposed(0, 1) : args.high),
        low_(along_depth ? args.low.transposed(0, 1) : args.low),
        scale_(args.low_scale) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override {
    RowReader<BFloat16> highs(high_, count), lows(low_, count);
    const BFloat16 *high = highs(index, start, count), *low = lows(index, start, count);
    // Packing fetches ahead only in the source.
    const char* ahead = low_.address(std::min(index + kLinesAhead, low_.rows() - 1), start);
    for_each_vector(count, [=, to = static_cast<float*>(tile), scale = scale_](int64_t j, auto n) {
      __builtin_prefetch(ahead + j * sizeof(BFloat16), 0, 2);
      store(to + j, load(low + j, n) * scale + load(high + j, n), n);
    });
    return tile;
  }

  const Matrix* source() const override { return &high_; }

 private:
  static constexpr int64_t kLinesAhead = 4;

  Matrix high_, low_;
  float scale_;
};

// Half the work of two products. False if a sum is not finite: two products may then differ.
bool multiply_rejoined(const SplitWeightArgs& args, cube::Sizes sizes) {
  const Matrix y(args.y);
  std::atomic<bool> finite{true};
  const auto finish = [&](const cube::Result& result) {
    VecI odd{};
    for (int64_t i = 0; i < result.rows.count; ++i) {
      for_each_vector(result.columns.count, [&, sums = result.row(i)](int64_t j, auto lanes) {
        odd |= !(abs(load(sums + j, lanes)) < kInfinity);
      });
    }
    if (any(odd)) finite = false;
    cube::store_result(result, y);
  };
  cube::multiply(cube::Engine::kFloat32, cube::PlainOperand(args.x), Rejoined(args), sizes, finish);
  return finite;
}

void multiply_apart(const SplitWeightArgs& args, cube::Engine engine, cube::Sizes sizes) {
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

}  // namespace

void split_weight_matmul(const SplitWeightArgs& args) {
  const cube::Engine engine = cube::engine_for(ACL_BF16);
  const cube::Sizes sizes{args.y.shape[0], args.y.shape[1], args.x.shape[1]};
  if (engine == cube::Engine::kFloat32 && multiply_rejoined(args, sizes)) return;
  multiply_apart(args, engine, sizes);
}

}  // namespace cann::CANN_ISA
