#include "aclnnop/aclnn_grouped_matmul_by_ints.h"
#include "aclnnop/aclnn_grouped_matmul_v5.h"
#include "cann_ops_nn/matmul.h"
#include "soft_npu/checks.h"
#include "soft_npu/format_labels.h"
#include "soft_npu/hardware.h"

namespace cann_ops_nn {
namespace {

using OptionalTensors = std::optional<Tensors>;

TensorListWrapper read_all_as(const Tensors& list, const OptionalInt& code, const char* name) {
  if (list.empty()) return {list, ACL_DT_UNDEFINED};
  for (const Tensor& tensor : list) {
    CANN_CHECK(tensor.scalar_type() == list[0].scalar_type(), "the tensors that ", name,
               " describes differ in dtype");
  }
  return {list, read_as(list[0], code, name).dtype};
}

OptionalInt entries_of(const OptionalTensor& group_list) {
  return group_list ? OptionalInt(group_list->numel()) : std::nullopt;
}

OptionalInt entries_of(const std::optional<Ints>& group_list) {
  return group_list ? OptionalInt(group_list->size()) : std::nullopt;
}

Ints group_rows(const OptionalTensor&, bool, int64_t) {
  throw BadArgument(
      "a result for each weight needs group_list as a list of ints, or split_item 2 or 3");
}

Ints group_rows(const std::optional<Ints>& group_list, bool counts, int64_t limit) {
  Ints rows;
  int64_t start = 0;
  for (int64_t entry : group_list.value_or(Ints())) {
    const int64_t end = std::clamp(entry, int64_t{0}, limit);
    rows.push_back(counts ? end : std::max<int64_t>(end - start, 0));
    start = end;
  }
  return rows;
}

bool is_before_a5() {
  const softNpuChip* chip = softNpuGetChip();  // op_api reports a null one.
  return chip != nullptr && chip->generation != SOFT_NPU_A5;
}

// The limits of torch_npu's two overloads, which op_api cannot tell apart.
void check_overload(const OptionalTensor& group_list, const Tensors&, const OptionalInt& group_type,
                    int64_t split_item, bool) {
  CANN_CHECK(group_type,
             "group_type must be given (-1, 0 or 2), unless group_list is a list of ints");
  CANN_CHECK(!group_list || *group_type != 0 || split_item >= 2 || !is_before_a5(),
             "a tensor as group_list with split_item 0 or 1 needs an Ascend950");
}

void check_overload(const std::optional<Ints>& group_list, const Tensors& weight,
                    const OptionalInt&, int64_t, bool counts) {
  if (!group_list || !is_before_a5()) return;
  CANN_CHECK(!counts,
             "ints as group_list must be ends before the Ascend950, but group_list_type is 1");
  for (const Tensor& tensor : weight) {
    CANN_CHECK(tensor.dim() == 2, "weight has shape ", tensor.sizes(),
               ", but with ints as group_list it must have rank 2 before the Ascend950");
  }
}

// With split_item 0 or 1, each weight has a result of its own.
void check_one_result_each(const Tensors& x, const Tensors& weight, const OptionalInt& groups) {
  if (!groups) {
    CANN_CHECK(x.size() == weight.size(), "x has ", x.size(), " tensors, but weight has ",
               weight.size());
    return;
  }
  CANN_CHECK(x.size() == 1 && *groups == static_cast<int64_t>(weight.size()),
             "split_item 0 or 1 with a group_list needs one x, and an entry for each weight, but "
             "there are ",
             x.size(), " of x, ", *groups, " entries and ", weight.size(), " weights");
}

// FRACTAL_NZ stores whole tiles. Here it is only a label, so op_api does not see it.
void check_tiles(const Tensor& weight) {
  if (!weight.is_privateuseone() || !softNpuChecksAreOn()) return;
  const bool has_wide_tiles = weight.scalar_type() == at::kChar && is_before_a5();
  if (weight.element_size() != 2 && !has_wide_tiles) return;
  if (soft_npu::format_labels().format(weight.storage().data()) != ACL_FORMAT_FRACTAL_NZ) return;
  int64_t depth_step = 16;
  int64_t column_step = has_wide_tiles ? 32 : 16;
  if (weight.stride(-1) != 1) std::swap(depth_step, column_step);
  CANN_CHECK(weight.size(-2) % depth_step == 0 && weight.size(-1) % column_step == 0,
             "weight has shape ", weight.sizes(),
             ", but in FRACTAL_NZ its K must be a multiple of ", depth_step, " and its N of ",
             column_step, ". SOFT_NPU_CHECKS=0 turns this check off");
}

}  // namespace

template <class GroupList>
Tensors grouped_matmul(const Tensors& x, const Tensors& weight, const OptionalTensors& bias,
                       const OptionalTensors& scale, const OptionalTensors& offset,
                       const OptionalTensors& antiquant_scale,
                       const OptionalTensors& antiquant_offset,
                       const OptionalTensors& per_token_scale, const GroupList& group_list,
                       const OptionalTensors& activation_input,
                       const OptionalTensors& activation_quant_scale,
                       const OptionalTensors& activation_quant_offset,
                       const OptionalInt& split_item, const OptionalInt& group_type,
                       const OptionalInt& group_list_type, const OptionalInt& act_type,
                       const std::optional<Ints>& tuning_config, const OptionalInt& output_dtype,
                       const OptionalInt& x_dtype, const OptionalInt& weight_dtype,
                       const OptionalInt& scale_dtype, const OptionalInt& per_token_scale_dtype) {
  CANN_CHECK(!x.empty() && !weight.empty(), "x and weight must not be empty lists");
  for (const Tensor& tensor : x) check_rank(tensor, "x", 2);
  for (const Tensor& tensor : weight) {
    check_rank(tensor, "weight", 2);
    check_tiles(tensor);
  }
  check_overload(group_list, weight, group_type, split_item.value_or(0), group_list_type == 1);
  const TensorListWrapper left = read_all_as(x, x_dtype, "x_dtype"),
                          right = read_all_as(weight, weight_dtype, "weight_dtype");
  const OptionalInt groups = entries_of(group_list);
  if (split_item.value_or(0) < 2) check_one_result_each(x, weight, groups);
  const int64_t type = group_type.value_or(groups ? 0 : -1);
  const auto dtype =
      output_dtype ? torch_dtype(acl_dtype(*output_dtype, "output_dtype")) : x[0].scalar_type();
  const auto rows = [&](size_t i) { return logical_size({x[i], left.dtype}, -2); };
  const auto columns = [&](size_t i) { return logical_size({weight[i], right.dtype}, -1); };

  Tensors out;
  if (type == 2) {
    out = {empty(x[0], {groups.value_or(0), rows(0), columns(0)}, dtype)};
  } else if (split_item.value_or(0) >= 2 || (weight.size() == 1 && weight[0].dim() == 3)) {
    int64_t total = 0;
    for (size_t i = 0; i < x.size(); ++i) total += rows(i);
    out = {empty(x[0], {total, columns(0)}, dtype)};
  } else if (x.size() == weight.size()) {
    for (size_t i = 0; i < x.size(); ++i) {
      Shape shape = shape_of(x[i]);
      shape.end()[-2] = rows(i), shape.back() = columns(i);
      out.push_back(empty(x[0], shape, dtype));
    }
  } else {
    const Ints counts = group_rows(group_list, group_list_type == 1, rows(0));
    for (size_t i = 0; i < counts.size(); ++i)
      out.push_back(empty(x[0], {counts[i], columns(i)}, dtype));
  }
  const Tensors scales = scale.value_or(Tensors()),
                token_scales = per_token_scale.value_or(Tensors());
  const TensorListWrapper right_scales = read_all_as(scales, scale_dtype, "scale_dtype");
  const TensorListWrapper left_scales =
      read_all_as(token_scales, per_token_scale_dtype, "per_token_scale_dtype");
  if constexpr (std::is_same_v<GroupList, OptionalTensor>) {
    const OptionalTensors absent;
    ACLNN_CMD(aclnnGroupedMatmulV5, left, right, bias, right_scales, offset, antiquant_scale,
              antiquant_offset, left_scales, group_list, activation_input, activation_quant_scale,
              activation_quant_offset, split_item.value_or(0), type, group_list_type.value_or(0),
              act_type.value_or(0), tuning_config, out, absent, absent);
  } else {
    ACLNN_CMD(softNpuPrivateGroupedMatmulByInts, left, right, bias, right_scales, offset,
              antiquant_scale, antiquant_offset, left_scales, group_list, activation_input,
              activation_quant_scale, activation_quant_offset, split_item.value_or(0), type,
              group_list_type.value_or(0), act_type.value_or(0), out);
  }
  return out;
}

Tensors grouped_matmul_by_ints(
    const Tensors& x, const Tensors& weight, const OptionalTensors& bias,
    const OptionalTensors& scale, const OptionalTensors& offset,
    const OptionalTensors& antiquant_scale, const OptionalTensors& antiquant_offset,
    const OptionalTensors& per_token_scale, const std::optional<Ints>& group_list,
    const OptionalTensors& activation_input, const OptionalTensors& activation_quant_scale,
    const OptionalTensors& activation_quant_offset, const OptionalInt& split_item,
    const OptionalInt& group_type, const OptionalInt& group_list_type, const OptionalInt& act_type,
    const OptionalInt& output_dtype) {
  return grouped_matmul(x, weight, bias, scale, offset, antiquant_scale, antiquant_offset,
                        per_token_scale, group_list, activation_input, activation_quant_scale,
                        activation_quant_offset, split_item, group_type, group_list_type, act_type,
                        /*tuning_config=*/{}, output_dtype, {}, {}, {}, {});
}

CANN_KERNELS(CANN_OVERLOAD("npu_grouped_matmul", grouped_matmul<OptionalTensor>),
             CANN_OVERLOAD("npu_grouped_matmul.List", grouped_matmul_by_ints));

}  // namespace cann_ops_nn
