// Dynamic quantisation, and the product of 8-bit matrices with zero points.
#include <algorithm>
#include <mutex>

#include "model/kernels/epilogue.h"
#include "model/kernels/products.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

using model::data_of;

// Cube multiplies int8, so uint8 values and their zero points are both read less 128.
class SignedOperand final : public cube::Operand {
 public:
  explicit SignedOperand(const Tensor& tensor) : SignedOperand(lines_of(tensor)) {}

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override {
    const uint8_t* from = &lines_.at<uint8_t>(index, start);
    if (lines_.dtype() == ACL_INT8) return from;
    for_each_step<4 * kLanes>(count, [&](int64_t j, auto lanes) {
      store_raw(static_cast<uint8_t*>(tile) + j, load_raw<VecU>(from + j, lanes) ^ 0x80808080u,
                lanes);
    });
    return tile;
  }

 private:
  explicit SignedOperand(const Lines& lines)
      : Operand(ACL_INT8, lines.along_depth), lines_(lines.matrix) {}

  Matrix lines_;
};

uint32_t signed_zero_point(const Tensor& point, int64_t index, aclDataType dtype) {
  const uint8_t byte = point ? data_of<uint8_t>(point)[point.numel() > 1 ? index : 0] : 0;
  return static_cast<int8_t>(dtype == ACL_UINT8 ? byte ^ 0x80 : byte);
}

// The totals along the depth of an operand's lines: its product with ones.
void sum_along_depth(cube::Engine engine, const Tensor& matrix, uint32_t* totals) {
  const int64_t depth = matrix.shape[1];
  const Scratch<int8_t> ones(depth);
  std::fill_n(ones.get(), depth, 1);
  const cube::PlainOperand left(Tensor::over(ones.get(), ACL_INT8, {1, depth}));
  cube::multiply(engine, left, SignedOperand(matrix), {1, matrix.shape[0], depth},
                 [&](const cube::Result& result) {
                   std::copy_n(result.sums, result.columns.count, totals + result.columns.start);
                 });
}

struct Weight {
  Weight(cube::Engine engine, const Tensor& matrix)
      : packed(engine, SignedOperand(matrix), matrix.shape[0], matrix.shape[1]),
        totals(matrix.shape[0]) {
    sum_along_depth(engine, matrix, totals.data());
  }

  cube::PackedWeights packed;
  std::vector<uint32_t> totals;
};

// sum((a - p) * (b - q)) = sum(a * b) - p * sum(b - q) - q * sum(a), which wraps round harmlessly.
struct QuantProduct {
  void multiply(int64_t index) const {
    const auto [rows, columns, depth] = products.sizes;
    const Tensor left = products.left(index), right = products.right(index);
    const Scratch<uint32_t> points(columns + kLanes), excess(columns + kLanes);
    if (weight) {
      std::copy_n(weight->totals.data(), columns, excess.get());
    } else {
      sum_along_depth(engine, right, excess.get());
    }
    const uint32_t p = signed_zero_point(a_point, 0, left.dtype);
    const auto count = static_cast<uint32_t>(depth);
    bool symmetric = true;
    for (int64_t j = 0; j < columns; ++j) {
      points[j] =
          j > 0 && b_point.numel() == 1 ? points[0] : signed_zero_point(b_point, j, right.dtype);
      excess[j] = p * (excess[j] - count * points[j]);
      symmetric &= points[j] == 0;
    }
    const Scratch<uint32_t> row_totals(symmetric ? 0 : rows);
    if (!symmetric) sum_along_depth(engine, left, row_totals.get());

    const int64_t first_row = index * rows;
    const auto finish = [&](const cube::Result& result) {
      correct(result, excess.get(), points.get(), row_totals.get());
      if (epilogue) return (*epilogue)(result, first_row);
      for (int64_t i = 0; i < result.rows.count; ++i) {
        const int64_t at =
            (first_row + result.rows.start + i) * products.sizes.columns + result.columns.start;
        std::copy_n(result.row<int32_t>(i), result.columns.count, data_of<int32_t>(out) + at);
      }
    };
    if (weight) return cube::multiply(SignedOperand(left), weight->packed, products.sizes, finish);
    cube::multiply(engine, SignedOperand(left), SignedOperand(right), products.sizes, finish);
  }

  void correct(const cube::Result& result, const uint32_t* excess, const uint32_t* points,
               const uint32_t* row_totals) const {
    const auto [first, width] = result.columns;
    const float* const scales = epilogue ? scale.data() + first : nullptr;
    for (int64_t i = 0; i < result.rows.count; ++i) {
      cube::Word* const sums = result.row<cube::Word>(i);
      const uint32_t total = row_totals ? row_totals[result.rows.start + i] : 0;
      for (int64_t j = 0; j < width; j += kLanes) {
        VecU sum = load_raw<VecU>(sums + j) - load_raw<VecU>(excess + first + j);
        if (total != 0) sum -= load_raw<VecU>(points + first + j) * total;
        store_raw(sums + j, scales ? bits_of(to_float((VecI)sum) * load(scales + j)) : sum);
      }
    }
  }

  Products products;
  cube::Engine engine;
  const Tensor &a_point, &b_point, &out;
  ColumnValues scale;
  std::optional<Epilogue> epilogue;
  std::shared_ptr<const Weight> weight;
};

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
  const Tensor &a = node.input(0), &b = node.input(1), &a_point = node.optional_input(2),
               &b_point = node.optional_input(3);
  for (const Tensor* operand : {&a, &b}) operand->require_dtype({ACL_INT8, ACL_UINT8});
  const Products products(a, b, false);
  const int64_t columns = products.sizes.columns;
  a_point.require_dtype_of(a);
  a_point.require_numel(1);
  b_point.require_dtype_of(b);
  if (b_point.numel() != 1) b_point.require_shape({columns});
  const bool scaled = node.optional_input(4).present;
  const Tensor& out =
      scaled ? float_output(node, products.shape) : node.output(0, products.shape, ACL_INT32);
  QuantProduct product{products, cube::engine_for(ACL_INT8), a_point, b_point,
                       out,      {node, 4, columns, 1},      {},      {}};
  if (scaled) product.epilogue.emplace(node, 5, out, columns);
  if (node.is_constant(1) && products.has_one_right) {
    product.weight = node.packed<Weight>(
        1, "integer", [&] { return std::make_shared<Weight>(product.engine, products.right(0)); });
  }
  node.run([product]() mutable {
    product.scale.refresh();
    if (product.epilogue) product.epilogue->refresh();
    product.products.for_each([&](int64_t index) { product.multiply(index); });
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
