#include "kernels/product_epilogue.h"

#include "kernels/block_factors.h"
#include "kernels/mx_blocks.h"
#include "kernels/scaled_cast.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using cube::Span;

// Part of an optional vector, as floats or as the int32 that it is, padded to whole vectors.
Scratch<float> read_part(const Tensor& vector, Span part) {
  if (!vector) return Scratch<float>();
  Scratch<float> values(round_up(part.count, kLanes));
  read_floats(Matrix::single_row(as_float_scale(vector)), 0, part, values.get());
  return values;
}

// The offsets of the product's columns: its own, or those that a packed scale holds.
Scratch<float> read_offsets(const ScaledProduct& product, Span columns) {
  const bool packed = is_packed_scale(product.column_scale) && product.out.dtype == ACL_INT8;
  if (product.offset || !packed) return read_part(product.offset, columns);
  Tensor upper_words = as_float_scale(product.column_scale);
  ++upper_words.offset;
  Scratch<float> offsets = read_part(upper_words, columns);
  constexpr int kBitsAbove = 64 - kPackedOffsetShift - kPackedOffsetBits;
  for (int64_t j = 0; j < columns.count; j += kLanes) {
    const VecU on_top = bits_of(load(&offsets[j])) << kBitsAbove;
    store(&offsets[j], to_float((VecI)on_top >> (32 - kPackedOffsetBits)));
  }
  return offsets;
}

// Applies the scales, offset and bias in place. For an int32 result, it only adds the bias.
void scale_sums(const ScaledProduct& product, const cube::Result& result) {
  const bool converts = product.has_integer_sums() && product.out.dtype != ACL_INT32;
  if (!converts && !product.bias && !product.column_scale && !product.row_scale) return;
  const auto row_scales = read_part(product.row_scale, result.rows);
  const auto scales = read_part(product.column_scale, result.columns);
  const auto offsets = read_offsets(product, result.columns);
  const auto biases = read_part(product.bias, result.columns);
  const float* const scale = scales.get();
  const float* const offset = offsets.get();
  const float* const integer_bias = product.bias.dtype == ACL_INT32 ? biases.get() : nullptr;
  const float* const float_bias = integer_bias ? nullptr : biases.get();
  const float* const early_bias = product.adds_bias_first ? float_bias : nullptr;
  const float* const late_bias = product.adds_bias_first ? nullptr : float_bias;
  const bool scales_rows = product.row_scale.present;
  for (int64_t i = 0, width = result.columns.count; i < result.rows.count; ++i) {
    float* const row = result.row(i);
    const float row_scale = scales_rows ? row_scales[i] : 1.0f;
    for (int64_t j = 0; j < width; j += kLanes) {
      VecF v = load(row + j);
      if (integer_bias) v = from_bits(bits_of(v) + bits_of(load(integer_bias + j)));
      if (converts) v = to_float((VecI)v);
      if (early_bias) v += load(early_bias + j);
      if (scale) v *= load(scale + j);
      if (scales_rows) v *= row_scale;
      if (offset) v += load(offset + j);
      if (late_bias) v += load(late_bias + j);
      store(row + j, v);
    }
  }
}

template <class F>
void transform(const cube::Result& result, F function) {
  for (int64_t i = 0, width = result.columns.count; i < result.rows.count; ++i) {
    float* const row = result.row(i);
    for (int64_t j = 0; j < width; j += kLanes) store(row + j, function(load(row + j)));
  }
}

template <class T>
void combine_with_other(const ScaledProduct& product, const cube::Result& result) {
  const int64_t width = result.columns.count;
  const Matrix other(product.other);
  RowReader<T> reader(other, width);
  const bool multiplies = product.last_step == LastStep::kMultiply;
  const float alpha = product.alpha;
  const float beta = product.beta;
  for (int64_t i = 0; i < result.rows.count; ++i) {
    float* const row = result.row(i);
    const T* const from = reader(result.rows.start + i, result.columns.start, width);
    for_each_vector(width, [=](int64_t j, auto lanes) {
      const VecF sum = load(row + j);
      const VecF value = load(from + j, lanes);
      store(row + j, multiplies ? sum * value : fma(value, beta, sum * alpha));
    });
  }
}

void take_last_step(const ScaledProduct& product, const cube::Result& result) {
  switch (product.last_step) {
    case LastStep::kNone:
      return;
    case LastStep::kRelu:
      return transform(result, [](VecF v) CANN_INLINE_LAMBDA { return at_least(v, 0.0f); });
    case LastStep::kGeluTanh:
      return transform(result, [](VecF v) CANN_INLINE_LAMBDA { return gelu_tanh(v); });
    case LastStep::kGeluErf:
      return transform(result, [](VecF v) CANN_INLINE_LAMBDA { return gelu_erf(v); });
    case LastStep::kScale:
      return transform(result,
                       [alpha = product.alpha](VecF v) CANN_INLINE_LAMBDA { return v * alpha; });
    case LastStep::kAdd:
    case LastStep::kMultiply:
      with_float_type(product.other.dtype,
                      [&](auto type) { combine_with_other<decltype(type)>(product, result); });
  }
}

void store_mx(const ScaledProduct& product, const cube::Result& result) {
  const Matrix out(product.out), out_scale(product.out_scale, 1);
  const auto [first, width] = result.columns;
  const int64_t scale_count = 2 * product.recipe.scale_pairs(width);
  RowWriter<uint8_t> codes(out, width), scales(out_scale, scale_count);
  const Scratch<BFloat16> rounded(round_up(width, kLanes));
  for (int64_t i = 0; i < result.rows.count; ++i) {
    for (int64_t j = 0; j < width; j += kLanes) store(&rounded[j], load(result.row(i) + j));
    const int64_t row = result.rows.start + i;
    quantize_mx(product.recipe, rounded.get(), width, codes(row, first, width),
                scales(row, first / kMxBlock, scale_count));
  }
}

// int8 and HiFloat8 are rounded, and int32 is stored as it is.
void store_codes(const Matrix& out, const cube::Result& result) {
  const Span columns = result.columns;
  const Scratch<uint8_t> bytes(columns.count);
  for (int64_t i = 0; i < result.rows.count; ++i) {
    const void* row = result.row(i);
    if (out.dtype() != ACL_INT32) {
      scaled_cast(result.row(i), columns.count, Scaling::times(1.0f), out.dtype(), bytes.get());
      row = bytes.get();
    }
    out.scatter(result.rows.start + i, columns.start, columns.count, row);
  }
}

}  // namespace

void finish_product(const ScaledProduct& product, const cube::Result& result) {
  scale_sums(product, result);
  take_last_step(product, result);
  if (product.out_scale) return store_mx(product, result);
  const Matrix out(product.out);
  if (out.element_size() == 1 || out.dtype() == ACL_INT32) return store_codes(out, result);
  cube::store_result(result, out);
}

}  // namespace cann::CANN_ISA
