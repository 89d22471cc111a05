// MatMul, on the Cube or the Vector unit.
#include <algorithm>

#include "opdev/parallel.h"
#include "ops/kernels/epilogue.h"
#include "ops/kernels/products.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kBand = 256;  // Columns whose sums stay in the first-level cache for many rows.

template <class T>
void sum_row(const float* left, const Tensor& right, cube::Span columns, float* sums) {
  const int64_t depth = right.shape[1];
  const T* const data = ops::data_of<T>(right) + columns.start * right.strides[0];
  if (right.strides[1] == 1 && right.strides[0] == depth) {
    for (int64_t j = 0; j < columns.count; ++j) sums[j] = dot(left, data + j * depth, depth);
    return;
  }
  std::fill_n(sums, kBand, 0.0f);
  for (int64_t k = 0; k < depth; ++k) {
    for_each_vector(columns.count, [factor = left[k], row = data + k * right.strides[1], sums](
                                       int64_t j, auto lanes) {
      store(sums + j, fma(factor, load(row + j, lanes), load(sums + j)));
    });
  }
}

// With no packing, which a product with a short side would not repay.
void multiply_on_vector_unit(const Tensor& left, const Tensor& right, cube::Sizes sizes,
                             cube::Epilogue epilogue) {
  const int64_t bands = ceil_div(sizes.columns, kBand);
  parallel_rows(
      bands * sizes.rows, std::min(kBand, sizes.columns) * sizes.depth / 4,
      [&](int64_t begin, int64_t end) {
        const Scratch<float> widened(sizes.depth);
        const Scratch<cube::Word> sums(kBand);
        for (int64_t task = begin; task < end; ++task) {
          const int64_t row = task % sizes.rows, column = task / sizes.rows * kBand;
          const cube::Result result{
              {row, 1}, {column, std::min(kBand, sizes.columns - column)}, sums.get(), kBand};
          const float* values = read_floats(left, row * sizes.depth, sizes.depth, widened.get());
          with_float_type(right.dtype, [&](auto type) {
            sum_row<decltype(type)>(values, right, result.columns, result.row(0));
          });
          epilogue(result);
        }
      });
}

void multiply_floats(const Products& products, int64_t index, bool use_cube,
                     cube::Epilogue epilogue, const cube::Places& places) {
  const Tensor left = products.left(index), right = products.right(index);
  if (!use_cube) return multiply_on_vector_unit(left, right, products.sizes, epilogue);
  cube::multiply(float_engine(left, right), cube::PlainOperand(left), cube::PlainOperand(right),
                 products.sizes, epilogue, places);
}

// For float64, and for integers as unsigned ones, whose sums wrap round.
template <class T>
void multiply_exactly(const Products& products, int64_t index, T* out) {
  const Tensor left = products.left(index), right = products.right(index);
  const auto [rows, columns, depth] = products.sizes;
  out += index * rows * columns;
  std::fill_n(out, rows * columns, T{});
  for (int64_t i = 0; i < rows * depth; ++i) {
    const T factor = ops::data_of<T>(left)[i];
    const T* line = ops::data_of<T>(right) + i % depth * right.strides[1];
    T* sums = out + i / depth * columns;
    for (int64_t j = 0; j < columns; ++j) sums[j] += factor * line[j * right.strides[0]];
  }
}

void prepare_exact_matmul(Node& node, const Products& products) {
  const Tensor& a = node.input(0);
  a.require_dtype({ACL_DOUBLE, ACL_INT32, ACL_INT64, ACL_UINT32, ACL_UINT64});
  node.input(1).require_dtype_of(a);
  require(!node.optional_input(2) && !node.optional_input(3) && !node.attribute("activation"),
          kInvalid, "nothing can be fused with a product of ", TypeName{a.dtype});
  node.run([products, &y = node.output(0, products.shape, a.dtype)] {
    products.for_each([&](int64_t index) {
      if (y.dtype == ACL_DOUBLE) return multiply_exactly(products, index, ops::data_of<double>(y));
      if (y.element_size() == 8)
        return multiply_exactly(products, index, ops::data_of<uint64_t>(y));
      multiply_exactly(products, index, ops::data_of<uint32_t>(y));
    });
  });
}

}  // namespace

void prepare_matmul(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor &a = node.input(0), &b = node.input(1);
  const bool transpose_b = node.integer("transpose_b", 0),
             use_cube = node.text("unit", "cube") == "cube";
  const Products products(a, b, transpose_b);
  if (a.dtype != ACL_FLOAT && a.dtype != ACL_FLOAT16 && a.dtype != ACL_BF16)
    return prepare_exact_matmul(node, products);
  b.require_dtype(kFloatTypes);
  const cube::Sizes sizes = products.sizes;
  Epilogue epilogue(node, 2, float_output(node, products.shape), sizes.columns);
  std::shared_ptr<const cube::PackedWeights> weights;
  if (use_cube && node.is_constant(1) && products.has_one_right) {
    const cube::Engine engine = float_engine(a, b);
    const std::string layout = text(transpose_b ? "transposed" : "plain", layout_for(a, b));
    weights = node.packed<cube::PackedWeights>(1, layout, [&] {
      return std::make_shared<cube::PackedWeights>(engine, cube::PlainOperand(products.right(0)),
                                                   sizes.columns, sizes.depth);
    });
  }
  node.run([=]() mutable {
    epilogue.refresh();
    products.for_each([&](int64_t index) {
      const auto finish = [&](const cube::Result& result) { epilogue(result, index * sizes.rows); };
      if (weights) {
        return cube::multiply(cube::PlainOperand(products.left(0)), *weights, sizes, finish,
                              epilogue.places());
      }
      multiply_floats(products, index, use_cube, finish, epilogue.places(index * sizes.rows));
    });
  });
}

void plain_matmul(const PlainMatmulArgs& args) {
  const Products products(args.a, args.b, false);
  products.for_each([&](int64_t index) {
    const Matrix out(products.count > 1 ? args.out.selected(0, index) : args.out);
    multiply_floats(
        products, index, args.use_cube,
        [&](const cube::Result& result) { cube::store_result(result, out); }, cube::places_of(out));
  });
}

}  // namespace cann::CANN_ISA
