#pragma once

#include <optional>
#include <vector>

#include "kernels/scaled_matmul.h"

namespace cann {

// Each argument is a list with a tensor for each group, or one tensor that holds them all.
class GroupedProduct {
 public:
  using List = std::vector<Tensor>;

  List x, weight, bias, scale, token_scale, antiquant_scale, antiquant_offset, out;
  Tensor group_list;
  std::optional<std::vector<int64_t>> host_group_list;  // In place of that.
  bool splits_depth = false;                            // Otherwise the groups are rows.
  bool list_holds_counts = false;

  void check(bool pairwise);
  void run() const;
  int64_t groups() const { return groups_; }
  bool has_group_list() const { return group_list || host_group_list; }

 private:
  void check_types() const;
  void check_weight_only_types() const;
  void check_quantized_types() const;
  void check_group_scales(int64_t group, int64_t depth, int64_t columns) const;
  void check_token_scale(const Tensor& left, const Tensor& given) const;
  void check_row_groups() const;
  void check_depth_groups() const;
  bool is_mx() const { return !scale.empty() && scale[0].element_size() == 1; }
  bool is_int8_by_int4() const { return x[0].dtype == ACL_INT8 && weight[0].dtype == ACL_INT4; }
  // The scales of the weights themselves, as opposed to those of the sums. It may be empty.
  const List& weight_scale() const;
  int weight_scale_rank() const;

  std::vector<int64_t> read_ends() const;
  Tensor own_part(const List& list, int64_t group, int rank) const;
  ScaledProduct rows_product(int64_t group, int64_t start, int64_t count) const;
  void set_weight_scales(ScaledProduct& product, int64_t group) const;
  ScaledProduct depth_product(int64_t group, int64_t start, int64_t count) const;

  int64_t groups_ = 0;
  bool x_is_whole_ = false;  // Then group_list cuts it.
};

}  // namespace cann
