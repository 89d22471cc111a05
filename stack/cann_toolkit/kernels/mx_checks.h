// For op_api: the attributes and the outputs that MX operators have in common.
#pragma once

#include <string_view>

#include "kernels/mx_quant.h"
#include "opdev/device.h"

namespace cann {

inline aclDataType checked_fp8(int64_t dst_type, aclnnStatus status = kInvalid) {
  require(is_fp8(dst_type), status, "dst_type is ", TypeName{dst_type},
          ", but it must be float8_e4m3fn or float8_e5m2");
  return static_cast<aclDataType>(dst_type);
}

// A null round_mode means rint.
inline MxRecipe checked_mx_recipe(int64_t dst_type, const char* round_mode, int64_t scale_alg = 0,
                                  double dst_type_max = 0, int64_t block_size = kMxBlock) {
  const TypeName type{dst_type};
  require(is_fp8(dst_type) || is_fp4(dst_type), kInvalid, "dst_type is ", type,
          ", but it must be an FP8 or FP4 type");
  const std::string_view mode = round_mode ? round_mode : "rint";
  require(mode == "rint" || (is_fp4(dst_type) && (mode == "round" || mode == "floor")), kInvalid,
          "round_mode is '", round_mode, "', but for ", type, " it must be ",
          is_fp4(dst_type) ? "'rint', 'round' or 'floor'" : "'rint'");
  const bool e2m1 = dst_type == ACL_FLOAT4_E2M1;
  require(scale_alg == 0 || (scale_alg == 1 && is_fp8(dst_type)) || (scale_alg == 2 && e2m1),
          kInvalid, "scale_alg is ", scale_alg, ", but for ", type, " it must be 0",
          is_fp8(dst_type) ? " or 1"
          : e2m1           ? " or 2"
                           : "");
  require(dst_type_max == 0 || (e2m1 && dst_type_max >= 6 && dst_type_max <= 12), kInvalid,
          "dst_type_max is ", dst_type_max, ", but for ", type, " it must be 0",
          e2m1 ? ", or from 6 to 12" : "");
  require(block_size > 0 && block_size % kMxBlock == 0 && block_size <= kMaxMxBlock, kInvalid,
          "block_size is ", block_size, ", but it must be a multiple of 32, from 32 to 1024");

  MxRecipe recipe;
  recipe.dtype = static_cast<aclDataType>(dst_type);
  recipe.scale = static_cast<MxScale>(scale_alg);
  recipe.rounding = mode == "rint"    ? Rounding::kRint
                    : mode == "round" ? Rounding::kRound
                                      : Rounding::kFloor;
  recipe.dst_type_max = static_cast<float>(dst_type_max);
  recipe.block_size = static_cast<int>(block_size);
  return recipe;
}

// As bytes, with 4-bit elements packed along the last dimension.
inline Tensor packed_rows(const Tensor& tensor, aclnnStatus status = kInvalid) {
  if (bits_of(tensor.dtype) != 4) return tensor;
  tensor.require_that(tensor.shape[-1] % 2 == 0, status, "its last dimension must be even");
  Tensor bytes = tensor.packed();
  const Shape expected = tensor.shape.with(-1, tensor.shape[-1] / 2);
  tensor.require_that(bytes.shape == expected || tensor.numel() == 0, status,
                      "its last dimension must have stride 1");
  bytes.shape = expected;
  return bytes;
}

// Checks the elements and the scales for values of `shape`, with `pairs` of scales along `axis`.
inline void require_mx_tensors(aclDataType dtype, const Shape& shape, int axis, int64_t pairs,
                               const Tensor& y, const Tensor& scales, aclnnStatus shape_status) {
  require_a5("MX quantisation");
  y.require_dtype({dtype});
  scales.require_dtype({ACL_FLOAT8_E8M0});
  y.require_shape(shape, shape_status);
  scales.require_shape(shape.with(axis, pairs) + Shape{2}, shape_status);
}

inline MxOutput checked_row_output(const MxRecipe& recipe, const Shape& shape, const Tensor& y,
                                   const Tensor& scales, aclnnStatus status = kInvalid) {
  require_mx_tensors(recipe.dtype, shape, -1, recipe.scale_pairs(shape[-1]), y, scales, status);
  return {Matrix(packed_rows(y, status)), Matrix(scales, -2)};
}

// Blocks down `axis` of x, which is counted from the front and is not the last.
inline MxQuantArgs checked_column_args(const MxRecipe& recipe, const Tensor& x, int axis,
                                       const Tensor& y, const Tensor& scales,
                                       const Tensor& group_index = {}) {
  group_index.require_rank(1, 1);
  group_index.require_not_empty();
  const int64_t rows = x.shape[axis];
  const int64_t pairs =
      group_index ? rows / (2 * recipe.block_size) + group_index.numel() : recipe.scale_pairs(rows);
  require_mx_tensors(recipe.dtype, x.shape, axis, pairs, y, scales, kInvalid);
  MxQuantArgs args;
  args.x = Matrix(x, axis + 1);
  args.recipe = recipe;
  args.down_columns = {Matrix(packed_rows(y), axis + 1), Matrix(scales, axis + 1)};
  args.batch_rows = rows;
  args.group_ends = Matrix::single_column(group_index);
  return args;
}

// For quantize_fused: computed values of `dtype` and `shape`, and where their blocks go. Without
// `y2` there are none down the columns.
inline MxQuantArgs checked_fused_args(const MxRecipe& recipe, aclDataType dtype, const Shape& shape,
                                      const Tensor& y1, const Tensor& scale1, const Tensor& y2,
                                      const Tensor& scale2, const Tensor& group_index = {}) {
  const Tensor values = Tensor::over(nullptr, dtype, shape);
  MxQuantArgs args;
  if (y2) args = checked_column_args(recipe, values, 0, y2, scale2, group_index);
  args.x = Matrix(values);
  args.recipe = recipe;
  args.along_rows = checked_row_output(recipe, shape, y1, scale1);
  args.groups_cover_x = true;
  return args;
}

}  // namespace cann
