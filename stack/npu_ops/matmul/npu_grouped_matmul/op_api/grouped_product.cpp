#include "grouped_product.h"

#include "kernels/product_checks.h"

namespace cann {
namespace {

constexpr int64_t kPair = 2 * kMxBlock;

int64_t rows_of(const Tensor& matrix) { return matrix.shape.before(-1).numel(); }

}  // namespace

void GroupedProduct::check(bool pairwise) {
  require(!x.empty() && !weight.empty() && !out.empty(), kInvalid,
          "x, weight and the result must not be empty lists");
  for (Tensor& tensor : x) tensor = unpacked_int4(tensor);
  for (Tensor& tensor : weight) {
    tensor.require_rank(2, splits_depth || weight.size() > 1 ? 2 : 3);
    tensor = checked_weight(unpacked_int4(tensor));
  }
  x_is_whole_ = !pairwise && x.size() == 1;
  require(has_group_list() || !x_is_whole_, kNullArgument,
          "group_list is needed to cut x into groups");
  require(!has_group_list() || !pairwise, kInvalid, "group_type -1 takes no group_list");
  group_list.require_dtype({ACL_INT64});
  group_list.require_rank(1, 1);
  const int64_t entries = host_group_list ? host_group_list->size() : group_list.numel();
  groups_ = splits_depth ? entries : weight[0].rank() == 3 ? weight[0].shape[0] : weight.size();
  require(!has_group_list() || entries == groups_, kInvalid, "group_list has shape ",
          Shape{entries}, ", but it must be ", Shape{groups_});
  // One scale for each group may come as a vector.
  for (List* list : {&scale, splits_depth ? &token_scale : &scale}) {
    if (list->size() == 1 && list->front().shape == Shape{groups_})
      *list = {list->front().split(0, groups_)};
  }
  check_types();
  splits_depth ? check_depth_groups() : check_row_groups();
  if (host_group_list) read_ends();
}

void GroupedProduct::check_types() const {
  const bool x_is_float = bits_of(x[0].dtype) > 8;
  if (x_is_float) {
    x[0].require_dtype(kFloatTypes);
    require(scale.empty(), kInvalid, "scale needs a quantised x");
    require(token_scale.empty(), kInvalid, "per_token_scale needs a quantised x");
    out[0].require_dtype(kFloatTypes);
    for (const Tensor& tensor : bias) tensor.require_dtype(kFloatTypes);
  } else {
    check_quantized_types();
  }
  if (x_is_float && is_integer_code(weight[0].dtype)) {
    check_weight_only_types();
  } else {
    if (x_is_float) weight[0].require_dtype_of(x[0]);
    require(antiquant_scale.empty() && antiquant_offset.empty(), kInvalid,
            "antiquant_scale and antiquant_offset need a 16-bit x and an int8 or int4 weight");
  }
  for (const List* list : {&x, &weight, &out}) {
    for (const Tensor& tensor : *list) {
      tensor.require_dtype_of(list->front());
      tensor.packed();
    }
  }
}

void GroupedProduct::check_weight_only_types() const {
  x[0].require_dtype(k16BitFloatTypes);
  require(!antiquant_scale.empty(), kNullArgument, "an int8 or int4 weight needs antiquant_scale");
  require(!splits_depth, kInvalid, "group_type 2 takes no antiquant_scale");
  for (const List* list : {&antiquant_scale, &antiquant_offset}) {
    for (const Tensor& tensor : *list) tensor.require_dtype_of(x[0]);
  }
}

void GroupedProduct::check_quantized_types() const {
  require_quantized_pair(x[0], weight[0]);
  const bool has_integer_sums =
      is_integer_code(x[0].dtype) && weight_scale().empty() && !is_int8_by_int4();
  const bool is_unscaled = has_integer_sums && out[0].dtype == ACL_INT32;
  require(is_unscaled || !scale.empty(), kNullArgument, "a quantised x needs scale");
  require(!is_unscaled || token_scale.empty(), kInvalid, "per_token_scale needs a scaled result");
  require(!is_int8_by_int4() || !bias.empty(), kNullArgument, "int8 by int4 needs bias");
  const bool can_be_mx = (is_fp8(x[0].dtype) || is_fp4(x[0].dtype)) && !token_scale.empty();
  require(!is_mx() || can_be_mx, kInvalid,
          "an MX scale needs FP8 or FP4 operands and per_token_scale");
  out[0].require_dtype(has_integer_sums
                           ? DataTypes{ACL_INT8, ACL_INT32, ACL_FLOAT16, ACL_BF16, ACL_FLOAT}
                           : kFloatTypes);
  for (const Tensor& tensor : bias) {
    const bool is_integer = is_unscaled || (has_integer_sums && tensor.dtype == ACL_INT32);
    tensor.require_dtype(is_integer ? DataTypes{ACL_INT32} : kFloatTypes);
  }
  for (const Tensor& tensor : scale)
    tensor.require_dtype(is_mx() ? DataTypes{ACL_FLOAT8_E8M0} : kScaleTypes);
  for (const Tensor& tensor : token_scale)
    tensor.require_dtype(is_mx() ? DataTypes{ACL_FLOAT8_E8M0} : DataTypes{ACL_FLOAT, ACL_BF16});
}

const GroupedProduct::List& GroupedProduct::weight_scale() const {
  const bool has_runs = !scale.empty() && weight[0].dtype == ACL_INT4 &&
                        scale[0].rank() == weight[0].rank() &&
                        (weight[0].rank() == 3 || scale.size() > 1);
  return has_runs || is_int8_by_int4() ? scale : antiquant_scale;
}

// Of a group's own: 1 for [N], or 2 for [G, N], where K is cut into G equal runs.
int GroupedProduct::weight_scale_rank() const {
  const List& list = weight_scale();
  const bool is_stacked = list.size() == 1 && (groups_ > 1 || weight[0].rank() == 3);
  return weight[0].dtype == ACL_INT4 && list[0].rank() - is_stacked >= 2 ? 2 : 1;
}

void GroupedProduct::check_group_scales(int64_t group, int64_t depth, int64_t columns) const {
  if (is_mx()) return own_part(scale, group, 3).require_shape({ceil_div(depth, kPair), columns, 2});
  if (weight_scale().empty()) {
    one_or_each(own_part(scale, group, 1), columns);
    return;
  }
  const int rank = weight_scale_rank();
  const Tensor own = own_part(weight_scale(), group, rank);
  own.require_rank(rank, rank);
  own.require_shape(own.shape.with(-1, columns));
  own.require_that(rank == 1 || (own.shape[0] > 0 && depth % own.shape[0] == 0), kInvalid,
                   "its number of runs must divide K, ", depth);
  own_part(antiquant_offset, group, rank).require_shape(own.shape);
}

// There is one for each row, or else one for each group.
void GroupedProduct::check_token_scale(const Tensor& left, const Tensor& given) const {
  if (is_mx()) return given.require_shape({left.shape[0], ceil_div(left.shape[1], kPair), 2});
  const bool is_per_group = given.shape == Shape{groups_} || given.shape == Shape{groups_, 1};
  if (!x_is_whole_ || !is_per_group) given.require_shape({left.shape[0]});
}

void GroupedProduct::check_row_groups() const {
  const size_t groups = groups_;
  require(x_is_whole_ || x.size() == groups, kInvalid, "x has ", x.size(), " tensors for ", groups,
          " groups");
  require(out.size() == 1 || out.size() == groups, kInvalid, "the result has ", out.size(),
          " tensors for ", groups, " groups");
  require(token_scale.empty() || token_scale.size() == x.size(), kInvalid,
          "per_token_scale must have as many tensors as x");
  const bool joined = out.size() != x.size() || x_is_whole_;
  for (const Tensor& tensor : x)
    tensor.require_rank(2, joined || !scale.empty() || x[0].dtype == ACL_INT4 ? 2 : 6);
  for (const Tensor& tensor : out) tensor.require_rank(2, joined ? 2 : 6);
  int64_t total = 0;
  for (int64_t group = 0; group < groups_; ++group) {
    const Tensor &left = x[x_is_whole_ ? 0 : group],
                 &right = weight[weight.size() == 1 ? 0 : group];
    const Tensor& result = out[out.size() == 1 ? 0 : group];
    const int64_t depth = left.shape[-1], columns = right.shape[-1];
    right.require_that(right.shape[-2] == depth, kInvalid, "its K must be that of x, ", left.shape);
    result.require_shape((joined ? result.shape : left.shape).with(-1, columns));
    own_part(bias, group, 1).require_shape({columns});
    check_group_scales(group, depth, columns);
    if (!token_scale.empty()) check_token_scale(left, token_scale[x_is_whole_ ? 0 : group]);
    total = rows_of(left) + (x_is_whole_ ? 0 : total);
  }
  if (out.size() == 1 && groups_ > 0)
    out[0].require_that(rows_of(out[0]) == total, kInvalid, "it must have the ", total,
                        " rows of x");
}

void GroupedProduct::check_depth_groups() const {
  require(x.size() == 1 && weight.size() == 1 && out.size() == 1, kInvalid,
          "group_type 2 takes one x and one weight");
  require(bias.empty(), kInvalid, "bias is not implemented for group_type 2");
  require(scale.empty() || !is_integer_code(x[0].dtype), kInvalid,
          "group_type 2 takes a scale only for FP8, FP4 and HiFloat8");
  require(weight[0].dtype != ACL_INT4, kInvalid, "group_type 2 takes no int4");
  require(weight[0].format == ACL_FORMAT_ND, kInvalid, "group_type 2 takes a plain (ND) weight");
  x[0].require_rank(2, 2);
  const int64_t rows = x[0].shape[0], depth = x[0].shape[1], columns = weight[0].shape[1];
  weight[0].require_shape({depth, columns});
  out[0].require_shape({groups_, rows, columns});
  if (!is_mx()) {
    for (int64_t group = 0; group < groups_; ++group) {
      one_or_each(own_part(scale, group, 1), columns);
      one_or_each(own_part(token_scale, group, 1), rows);
    }
    return;
  }
  scale[0].require_shape({depth / kPair + groups_, columns, 2});
  token_scale[0].require_shape({rows, depth / kPair + groups_, 2});
}

// A group's tensor of `rank` dimensions, from a list of them or from one that stacks them.
Tensor GroupedProduct::own_part(const List& list, int64_t group, int rank) const {
  if (list.empty()) return {};
  const bool stacked = list.size() == 1 && list[0].rank() == rank + 1;
  const int64_t count = stacked ? list[0].shape[0] : list.size();
  list[0].require_that(count == groups_, kInvalid, "it must cover ", groups_, " groups, not ",
                       count);
  return stacked ? list[0].selected(0, group) : list[group];
}

std::vector<int64_t> GroupedProduct::read_ends() const {
  std::vector<int64_t> ends;
  if (!x_is_whole_) {
    for (const Tensor& tensor : x)
      ends.push_back((ends.empty() ? 0 : ends.back()) + rows_of(tensor));
    return ends;
  }
  const Tensor list =
      host_group_list ? Tensor::over(host_group_list->data(), ACL_INT64, {groups_}) : group_list;
  ends = read_group_ends(list, list_holds_counts, x[0].shape[splits_depth ? 1 : 0]);
  for (int64_t group = 0; group < groups_ && out.size() > 1; ++group) {
    const int64_t rows = ends[group] - (group > 0 ? ends[group - 1] : 0);
    out[group].require_that(out[group].shape[0] == rows, kInvalid, "its group has ", rows, " rows");
  }
  return ends;
}

ScaledProduct GroupedProduct::rows_product(int64_t group, int64_t start, int64_t count) const {
  const auto of_x = [&](const List& list) {
    return list.empty() ? Tensor() : x_is_whole_ ? list[0].narrowed(0, start, count) : list[group];
  };
  ScaledProduct product;
  product.left = of_x(x);
  product.right = own_part(weight, group, 2).transposed(0, 1);
  product.bias = own_part(bias, group, 1);
  product.out = out.size() > 1 || out[0].rank() > 2 ? out[group] : out[0].narrowed(0, start, count);
  if (is_mx()) {
    product.left_mx_scale = of_x(token_scale);
    product.right_mx_scale = own_part(scale, group, 3).transposed(0, 1);
    return product;
  }
  if (!token_scale.empty()) {
    const bool is_per_group = x_is_whole_ && token_scale[0].shape != Shape{x[0].shape[0]};
    product.row_scale =
        is_per_group ? one_or_each(token_scale[0].narrowed(0, group, 1), count) : of_x(token_scale);
  }
  if (!weight_scale().empty()) {
    set_weight_scales(product, group);
  } else if (product.out.dtype != ACL_INT32) {
    product.column_scale = one_or_each(own_part(scale, group, 1), product.right.shape[0]);
    product.adds_bias_first = is_packed_scale(product.column_scale) && !product.has_integer_sums();
  }
  return product;
}

void GroupedProduct::set_weight_scales(ScaledProduct& product, int64_t group) const {
  const int rank = weight_scale_rank();
  const auto runs_of = [&](const List& list) {
    const Tensor own = own_part(list, group, rank);
    return own.rank() == 1 ? own.split(0, 1) : own;
  };
  const Tensor runs = runs_of(weight_scale());
  const int64_t depth = product.right.shape[1] / runs.shape[0];
  if (scale.empty() && rank == 1)
    return set_antiquant(product, runs, runs_of(antiquant_offset), depth);
  set_weight_groups(product, runs, runs_of(antiquant_offset), depth);
  if (is_int8_by_int4()) set_int8_by_int4(product);
}

ScaledProduct GroupedProduct::depth_product(int64_t group, int64_t start, int64_t count) const {
  ScaledProduct product;
  product.left = x[0].narrowed(1, start, count);
  product.right = weight[0].narrowed(0, start, count).transposed(0, 1);
  product.out = out[0].selected(0, group);
  if (is_mx()) {
    const int64_t first = start / kPair + group, pairs = ceil_div(count, kPair);
    product.left_mx_scale = token_scale[0].narrowed(1, first, pairs);
    product.right_mx_scale = scale[0].narrowed(0, first, pairs).transposed(0, 1);
  } else {
    product.row_scale = one_or_each(own_part(token_scale, group, 1), product.left.shape[0]);
    product.column_scale = one_or_each(own_part(scale, group, 1), product.right.shape[0]);
  }
  return product;
}

void GroupedProduct::run() const {
  const std::vector<int64_t> ends = read_ends();
  dispatch::scaled_matmul({groups_, [&](int64_t group) {
                             const int64_t start = group > 0 ? ends[group - 1] : 0,
                                           count = ends[group] - start;
                             return splits_depth ? depth_product(group, start, count)
                                                 : rows_product(group, start, count);
                           }});
  if (!splits_depth && out.size() == 1)
    leave_undefined(Matrix(out[0]), ends.empty() ? 0 : ends.back());
}

}  // namespace cann
