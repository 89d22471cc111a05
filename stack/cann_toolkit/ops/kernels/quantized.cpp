// Dynamic quantisation, and the product of 8-bit matrices with zero points.
#include <algorithm>
#include <mutex>

#include "opdev/parallel.h"
#include "ops/kernels/integer_product.h"
#include "ops/kernels/products.h"

namespace cann::CANN_ISA {
namespace {

using ops::data_of;

// Calls visit(offset, values, count) for stretches of x, on all threads.
template <class F>
void for_each_stretch(const Tensor& x, F visit) {
  constexpr int64_t kStretch = 4096;
  parallel_rows(ceil_div(x.numel(), kStretch), kStretch, [&](int64_t begin, int64_t end) {
    float tile[kStretch];
    for (int64_t first = begin * kStretch; begin < end; ++begin, first += kStretch) {
      const int64_t count = std::min(kStretch, x.numel() - first);
      visit(first, read_floats(x, first, count, tile), count);
    }
  });
}

}  // namespace

void prepare_quant_matmul(const NodeArgs& args) {
  Node& node = args.node;
  const Products products(node.input(0), node.input(1), false);
  const cube::Sizes sizes = products.sizes;
  IntegerProduct product(node, products.shape, sizes.columns);
  std::shared_ptr<const IntegerWeights> weights;
  if (node.is_constant(1) && products.has_one_right) {
    weights = node.packed<IntegerWeights>(1, "integer", [&] {
      return std::make_shared<IntegerWeights>(ByteOperand(lines_of(products.right(0)), ACL_INT8),
                                              sizes.columns, sizes.depth);
    });
  }
  node.run([=]() mutable {
    product.refresh();
    products.for_each([&](int64_t index) {
      product.multiply(ByteOperand(lines_of(products.left(index)), left_byte_type(weights.get())),
                       ByteOperand(lines_of(products.right(index)), ACL_INT8), weights.get(), sizes,
                       index * sizes.rows, 0);
    });
  });
}

void prepare_dynamic_quantize(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor& x = node.input(0);
  x.require_dtype(kFloatTypes);
  const Tensor &y = node.output(0, x.shape, ACL_UINT8), &point_out = node.output(2, {}, ACL_UINT8);
  const Tensor& scale_out =
      node.output(1, {}, node.has_output(1) ? node.output_dtype(1) : ACL_FLOAT);
  scale_out.require_dtype(kFloatTypes);
  node.run([&x, &y, &point_out, &scale_out] {
    std::mutex mutex;
    float low = 0, high = 0;
    for_each_stretch(x, [&](int64_t, const float* values, int64_t count) {
      VecF least{}, most{};
      for_each_vector(count, [&](int64_t j, auto lanes) {
        least = min(load(values + j, lanes), least), most = max(load(values + j, lanes), most);
      });
      std::lock_guard lock(mutex);
      low = std::min(low, -max_of_lanes(-least)), high = std::max(high, max_of_lanes(most));
    });
    const float scale = high == low ? 1.0f : (high - low) / 255;
    const VecF point = rint(min(max(splat(0 - low / scale), VecF{}), splat(255.0f)));
    if (scale_out) write_floats(&scale, scale_out, 0, 1);
    if (point_out) *data_of<uint8_t>(point_out) = static_cast<uint8_t>(point[0]);
    if (!y) return;
    for_each_stretch(
        x, [=, codes = data_of<uint8_t>(y)](int64_t first, const float* values, int64_t count) {
          for_each_vector(count, [=](int64_t j, auto lanes) {
            const VecF code =
                min(max(rint(load(values + j, lanes) / scale) + point, VecF{}), splat(255.0f));
            store_bytes(codes + first + j, (VecU)to_int(code), lanes);
          });
        });
  });
}

}  // namespace cann::CANN_ISA
