#include "ops/kernels/integer_product.h"

#include <algorithm>

#include "ops/kernels/number_io.h"

namespace cann::CANN_ISA {
namespace {

using ops::data_of;

enum Input { kScale = 4, kBias, kResidual };

cube::Engine engine_for_any_bytes() {
  const cube::Engine fastest = cube::engine_for(ACL_INT8);
  return fastest == cube::Engine::kInt8x4 ? cube::Engine::kUint8x4 : fastest;
}

// Quantisers make such weights when told to reduce their range.
bool has_small_bytes(const cube::Operand& operand, int64_t columns, int64_t depth) {
  const int64_t length = operand.along_depth ? depth : columns;
  const Scratch<float> tile(length);
  for (int64_t i = 0; i < (operand.along_depth ? columns : depth); ++i) {
    const auto* const line = static_cast<const int8_t*>(operand.line(i, 0, length, tile.get()));
    const auto read = [=](int64_t j, auto lanes) { return load(line + j, lanes); };
    if (max_magnitude(length, read) > cube::kMostSmallByte) return false;
  }
  return true;
}

cube::Engine engine_for_weights(const cube::Operand& operand, int64_t columns, int64_t depth) {
  const cube::Engine general = engine_for_any_bytes();
  const bool gains = cube::kHasSmallByteEngine && general == cube::Engine::kInt16x2 && depth > 0 &&
                     columns > 0 && has_small_bytes(operand, columns, depth);
  return gains ? cube::Engine::kUint8x4Small : general;
}

cube::Engine engine_of(const IntegerWeights* weights) {
  return weights ? weights->packed.engine() : engine_for_any_bytes();
}

// The totals along the depth of an operand's lines: its product with ones.
void sum_along_depth(cube::Engine engine, const cube::Operand& operand, bool is_left, int64_t lines,
                     int64_t depth, uint32_t* totals) {
  const Scratch<int8_t> bytes(depth);
  std::fill_n(bytes.get(), depth, 1);
  const cube::PlainOperand ones(Tensor::over(bytes.get(), ACL_INT8, {1, depth}));
  if (is_left) {
    return cube::multiply(engine, operand, ones, {lines, 1, depth},
                          [&](const cube::Result& result) {
                            for (int64_t i = 0; i < result.rows.count; ++i)
                              totals[result.rows.start + i] = *result.row<uint32_t>(i);
                          });
  }
  cube::multiply(engine, ones, operand, {1, lines, depth}, [&](const cube::Result& result) {
    std::copy_n(result.sums, result.columns.count, totals + result.columns.start);
  });
}

}  // namespace

aclDataType left_byte_type(const IntegerWeights* weights) {
  return engine_of(weights) == cube::Engine::kInt16x2 ? ACL_INT8 : ACL_UINT8;
}

void copy_flipped(const uint8_t* from, uint8_t flip, int64_t count, uint8_t* to) {
  for_each_step<sizeof(VecU)>(count, [=](int64_t j, auto lanes) {
    store_raw(to + j, load_raw<VecU>(from + j, lanes) ^ flip * 0x01010101u, lanes);
  });
}

const void* ByteOperand::line(int64_t index, int64_t start, int64_t count, void* tile) const {
  const void* bytes = plain_.line(index, start, count, tile);
  if (!flip_) return bytes;
  copy_flipped(static_cast<const uint8_t*>(bytes), flip_, count, static_cast<uint8_t*>(tile));
  return tile;
}

IntegerWeights::IntegerWeights(const cube::Operand& operand, int64_t columns, int64_t depth,
                               bool shares_left)
    : packed(shares_left ? engine_for_any_bytes() : engine_for_weights(operand, columns, depth),
             operand, columns, depth),
      totals(columns) {
  sum_along_depth(packed.engine(), operand, false, columns, depth, totals.data());
}

IntegerProduct::IntegerProduct(Node& node, const Shape& shape, int64_t columns)
    : a_(node.input(0)),
      b_(node.input(1)),
      a_point_(node.optional_input(2)),
      b_point_(node.optional_input(3)),
      out_(node.output(0, shape, node.output_dtype(0))),
      columns_(columns),
      scale_(node, kScale, columns, 1),
      bias_(node, kBias, columns, 0) {
  for (const Tensor* operand : {&a_, &b_}) operand->require_dtype({ACL_INT8, ACL_UINT8});
  a_point_.require_dtype_of(a_);
  a_point_.require_numel(1);
  b_point_.require_dtype_of(b_);
  if (b_point_.numel() != 1) b_point_.require_shape({columns});
  if (!node.optional_input(kScale)) {
    out_.require_dtype({ACL_INT32});
  } else if (!node.attribute("zero_point")) {
    epilogue_.emplace(node, kBias, out_, columns);
  } else {
    out_.require_dtype({ACL_INT8, ACL_UINT8});
    const int64_t point = node.integer("zero_point", 0), least = out_.dtype == ACL_INT8 ? -128 : 0;
    require(point >= least && point <= least + 255, kInvalid, "zero_point is ", point);
    zero_point_ = point, low_ = least - point, high_ = low_ + 255;
    const auto& activation = node.attribute("activation").items();
    const bool is_relu = activation.size() == 1 && activation[0].text() == "Relu";
    require(!node.optional_input(kResidual) && (is_relu || activation.empty()), kInvalid,
            "only Relu can be fused with an 8-bit result");
    if (is_relu) low_ = 0;
  }
}

void IntegerProduct::refresh() {
  scale_.refresh();
  epilogue_ ? epilogue_->refresh() : bias_.refresh();
}

int32_t IntegerProduct::zero_point_as(aclDataType wanted, const Tensor& point, int64_t index,
                                      aclDataType dtype) {
  const uint8_t byte = point ? data_of<uint8_t>(point)[point.numel() > 1 ? index : 0] : 0;
  const uint8_t flipped = byte ^ flip_between(dtype, wanted);
  return wanted == ACL_INT8 ? static_cast<int8_t>(flipped) : flipped;
}

void IntegerProduct::multiply(const cube::Operand& left, const cube::Operand& right,
                              const IntegerWeights* weights, cube::Sizes sizes, int64_t first_row,
                              int64_t first_column) const {
  const auto [rows, columns, depth] = sizes;
  const Scratch<uint32_t> points(columns + kLanes), excess(columns + kLanes);
  const cube::Engine engine = engine_of(weights);
  if (!weights) sum_along_depth(engine, right, false, columns, depth, excess.get());
  const uint32_t* const totals = weights ? weights->totals.data() : excess.get();
  const uint32_t p = left_zero_point(left_byte_type(weights)), count = depth;
  const bool one_point = b_point_.numel() == 1;
  bool symmetric = true;
  for (int64_t j = 0; j < columns; ++j) {
    points[j] = j > 0 && one_point ? points[0] : right_zero_point(first_column + j);
    excess[j] = p * (totals[j] - count * points[j]);
    symmetric &= points[j] == 0;
  }
  const Scratch<uint32_t> row_totals(symmetric ? 0 : rows);
  if (!symmetric) sum_along_depth(engine, left, true, rows, depth, row_totals.get());
  const auto epilogue = [&](const cube::Result& result) {
    finish(result, {excess.get(), points.get(), row_totals.get()}, first_row, first_column);
  };
  if (weights) return cube::multiply(left, weights->packed, sizes, epilogue);
  cube::multiply(engine, left, right, sizes, epilogue);
}

void IntegerProduct::finish(const cube::Result& result, const Corrections& corrections,
                            int64_t first_row, int64_t first_column) const {
  const int64_t first = result.columns.start, width = result.columns.count;
  const float *const scales = scale_.data() + first_column + first, *const biases = bias_.data() +
                                                                                    first_column +
                                                                                    first;
  const uint32_t *const excess = corrections.excess, *const points = corrections.points;
  const int64_t size = out_.element_size();
  char* to =
      out_.data() + ((first_row + result.rows.start) * columns_ + first_column + first) * size;
  for (int64_t i = 0; i < result.rows.count; ++i, to += columns_ * size) {
    cube::Word* const sums = result.row<cube::Word>(i);
    const uint32_t total =
        corrections.row_totals ? corrections.row_totals[result.rows.start + i] : 0;
    const auto exact = [=](int64_t j) CANN_INLINE_LAMBDA {
      VecU sum = load_raw<VecU>(sums + j);
      if (excess) sum -= load_raw<VecU>(excess + first + j);
      if (total != 0) sum -= load_raw<VecU>(points + first + j) * total;
      return (VecI)sum;
    };
    if (epilogue_) {
      for (int64_t j = 0; j < width; j += kLanes)
        store_raw(sums + j, to_float(exact(j)) * load(scales + j));
    } else if (size == 1) {
      for_each_vector(
          width, [=, low = low_, high = high_, point = zero_point_](int64_t j, auto lanes) {
            const VecF value = fma(to_float(exact(j)), load(scales + j), load(biases + j));
            store_codes(reinterpret_cast<uint8_t*>(to) + j, value, low, high, point, lanes);
          });
    } else {
      for_each_vector(width, [=](int64_t j, auto lanes) {
        store_raw(reinterpret_cast<int32_t*>(to) + j, exact(j), lanes);
      });
    }
  }
  if (epilogue_) (*epilogue_)(result, first_row, first_column);
}

}  // namespace cann::CANN_ISA
