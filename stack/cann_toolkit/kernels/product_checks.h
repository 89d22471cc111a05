// For op_api: reading the arguments that several products have.
#pragma once

#include <vector>

#include "kernels/scaled_matmul.h"
#include "opdev/device.h"
#include "opdev/fractal_nz.h"

namespace cann {

inline constexpr DataTypes kMinifloatTypes = {ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_FLOAT4_E2M1,
                                              ACL_FLOAT4_E1M2};
inline constexpr DataTypes kScaleTypes = {ACL_FLOAT, ACL_BF16, ACL_INT64, ACL_UINT64};

// A weight that is plain or FRACTAL_NZ, ready for its batches to be selected.
inline Tensor checked_weight(const Tensor& weight) {
  if (weight.format == ACL_FORMAT_ND) return weight;
  require_valid_nz(weight);
  weight.require_that(weight.shape[-1] > 1 && weight.shape[-2] > 1, kInvalid,
                      "in FRACTAL_NZ both sizes must be above 1");
  return with_stored_batches(weight);
}

// An int32 matrix as the int4 that it holds, eight to a word along its dimension of stride 1.
// Any other tensor is unchanged.
inline Tensor unpacked_int4(Tensor words) {
  if (words.dtype != ACL_INT32 || words.rank() < 2) return words;
  constexpr int64_t kPerWord = 8;
  const int dim = words.strides[-1] != 1 && words.strides[-2] == 1 ? -2 : -1;
  require(words.strides[dim] == 1 || words.shape[dim] <= 1, kInvalid, words.name,
          " holds int4 and has strides ", words.strides, ", but one of the last two must be 1");
  for (int i = 0; i < words.rank(); ++i) words.strides[i] *= kPerWord;
  words.strides[dim] = 1;
  words.shape[dim] *= kPerWord;
  words.offset *= kPerWord;
  words.storage_numel *= kPerWord;
  words.dtype = ACL_INT4;
  return words;
}

// Two quantised operands that Cube multiplies, on a chip that has their types.
inline void require_quantized_pair(const Tensor& left, const Tensor& right) {
  left.require_dtype({ACL_INT8, ACL_INT4, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_HIFLOAT8,
                      ACL_FLOAT4_E2M1, ACL_FLOAT4_E1M2});
  if (left.dtype == ACL_INT8) return right.require_dtype({ACL_INT8, ACL_INT4});
  if (left.dtype == ACL_INT4) return right.require_dtype_of(left);
  if (left.dtype == ACL_HIFLOAT8) {
    right.require_dtype_of(left);
    return require_a5("HiFloat8");
  }
  right.require_dtype(kMinifloatTypes);
  require_a5("FP8 and FP4");
}

// An optional vector, row or column of one element or of `size`, as a vector of the latter.
inline Tensor one_or_each(const Tensor& values, int64_t size) {
  if (!values) return values;
  Tensor vector = values;
  if (values.rank() == 2 && (values.shape[0] == 1 || values.shape[1] == 1))
    vector = values.selected(values.shape[0] == 1 ? 0 : 1, 0);
  values.require_that(vector.shape == Shape{1} || vector.shape == Shape{size}, kInvalid,
                      "it must be [1] or ", Shape{size});
  return vector.expanded({size});
}

// Gives the weights a scale and an optional offset, both [groups, N], for each `depth` of K.
inline void set_weight_groups(ScaledProduct& product, const Tensor& scale, const Tensor& offset,
                              int64_t depth) {
  product.right_blocks.scale = scale.transposed(-1, -2);
  if (offset) product.right_blocks.offset = offset.transposed(-1, -2);
  product.right_blocks.depth = depth > 0 ? depth : 1;
}

// The same for a product with no column scale yet. A lone scale of each column goes to the sums
// instead, which leaves the weights exact in bfloat16.
inline void set_antiquant(ScaledProduct& product, const Tensor& scale, const Tensor& offset,
                          int64_t depth) {
  if (offset || scale.shape[0] > 1) return set_weight_groups(product, scale, offset, depth);
  product.column_scale = scale.selected(0, 0);
}

// A card multiplies int8 by int4 in two halves, and takes 8 off the lower one to make it signed.
// The caller's bias, 8 times each column's sum of scaled weights, puts that back.
inline void set_int8_by_int4(ScaledProduct& product) {
  product.left_blocks.shift = -8;
  product.adds_bias_first = true;
}

// groupSize packs the sizes along M, N and K as m << 32 | n << 16 | k; 0 leaves one open.
struct GroupSizes {
  explicit GroupSizes(int64_t packed)
      : m(packed >> 32), n(packed >> 16 & 0xFFFF), k(packed & 0xFFFF) {}

  void require_to_be(int64_t rows, int64_t columns, int64_t depth) const {
    require((m == 0 || m == rows) && (n == 0 || n == columns) && (k == 0 || k == depth), kInvalid,
            "group_sizes is ", Shape{m, n, k}, ", but it must be ", Shape{rows, columns, depth});
  }

  int64_t m, n, k;
};

inline Precision precision_of(int8_t cube_math_type, const Tensor& operand) {
  constexpr Precision kPrecisions[] = {Precision::kFull, Precision::kHf32, Precision::kFloat16,
                                       Precision::kHf32, Precision::kFull};
  require(cube_math_type >= 0 && cube_math_type <= 4, kInvalid, "cubeMathType is ", cube_math_type,
          ", but it must be 0 to 4");
  require(cube_math_type != 2 || operand.dtype != ACL_BF16, kInvalid,
          "cubeMathType 2 (USE_FP16) does not take bfloat16");
  return kPrecisions[cube_math_type];
}

// Whether a permutation is `other`. Failing that it must be `usual`, which null stands for.
inline bool is_other_permutation(const aclIntArray* handle, const char* name, const Shape& usual,
                                 const Shape& other = {}) {
  if (handle == nullptr) return false;
  const std::vector<int64_t> values = optional_integers(handle, name);
  require(values.size() == 3, kInvalid, name, " has ", values.size(),
          " entries, but it must have 3");
  const Shape given(values.data(), values.size());
  require(given == usual || given == other, kInvalid, name, " is ", given, ", but it must be ",
          usual, other.rank() > 0 ? text(" or ", other) : "");
  return given == other;
}

// Where each group ends, from int64 ends or counts that must stay within `limit`.
inline std::vector<int64_t> read_group_ends(const Tensor& group_list, bool holds_counts,
                                            int64_t limit) {
  const Matrix list = Matrix::single_column(group_list);
  std::vector<int64_t> ends(list.rows());
  for (int64_t group = 0, start = 0; group < list.rows(); start = ends[group++]) {
    const int64_t entry = list.at<int64_t>(group);
    const int64_t base = holds_counts ? start : 0;
    require(entry >= start - base && entry <= limit - base, kInvalid, "group_list[", group, "] is ",
            entry, ", but it must be from ", start - base, " to ", limit - base);
    ends[group] = base + entry;
  }
  return ends;
}

}  // namespace cann
