// For op_api: the checks and the batching of a product of [.., M, K] and [.., K, N].
#pragma once

#include "kernels/product_checks.h"

namespace cann {

class BatchedProduct {
 public:
  // The flags say that an operand, and its MX scale, are given with the last two sizes swapped.
  BatchedProduct(const Tensor& x1, const Tensor& x2, bool transpose_x1, bool transpose_x2,
                 const Tensor& out)
      : x1_transposed_(transpose_x1), x2_transposed_(transpose_x2) {
    for (const Tensor* x : {&x1, &x2}) {
      x->require_rank(2, 6);
      x->packed();
    }
    whole.left = transpose_x1 ? x1.transposed(-1, -2) : x1;
    whole.right = transpose_x2 ? checked_weight(x2) : checked_weight(x2).transposed(-1, -2);
    x2.require_that(whole.right.shape[-1] == depth(), kInvalid, "its K must be that of ", x1.name,
                    ", ", depth());
    const Shape first = x1.shape.before(-2), second = x2.shape.before(-2);
    batch_ = first.rank() > second.rank() ? first : second;
    for (int i = 1; i <= first.rank() && i <= second.rank(); ++i) {
      x2.require_that(first[-i] == second[-i] || first[-i] == 1 || second[-i] == 1, kInvalid,
                      "its batch must broadcast with that of ", x1.name, ", ", x1.shape);
      batch_[-i] = first[-i] > second[-i] ? first[-i] : second[-i];
    }
    out.require_shape(batch_ + Shape{rows(), columns()});
    whole.out = out;
  }

  int64_t rows() const { return whole.left.shape[-2]; }
  int64_t columns() const { return whole.right.shape[-2]; }
  int64_t depth() const { return whole.left.shape[-1]; }

  void set_mx_scales(const Tensor& x1_scale, const Tensor& x2_scale) {
    require_a5("MX");
    const int64_t pairs = ceil_div(depth(), 2 * kMxBlock);
    const Shape first = whole.left.shape.before(-2), second = whole.right.shape.before(-2);
    const Shape right = x2_transposed_ ? Shape{columns(), pairs, 2} : Shape{pairs, columns(), 2};
    x1_scale.require_dtype({ACL_FLOAT8_E8M0});
    x2_scale.require_dtype({ACL_FLOAT8_E8M0});
    x1_scale.require_shape(first +
                           (x1_transposed_ ? Shape{pairs, rows(), 2} : Shape{rows(), pairs, 2}));
    if (x2_scale.shape != first + right) x2_scale.require_shape(second + right);
    whole.left_mx_scale = x1_transposed_ ? x1_scale.transposed(-2, -3) : x1_scale;
    whole.right_mx_scale = x2_transposed_ ? x2_scale : x2_scale.transposed(-2, -3);
  }

  void set_bias(const Tensor& bias) {
    const bool batched = batch_.rank() == 1 && bias.shape == Shape{batch_[0], 1, columns()};
    const bool is_row = bias.shape == Shape{1, columns()};
    bias.require_that(batched || is_row || bias.shape == Shape{columns()}, kInvalid, "it must be ",
                      Shape{columns()}, ", or [B, 1, N] for a result of rank 3");
    whole.bias = batched || is_row ? bias.selected(-2, 0) : bias;
  }

  void run() const {
    const auto product = [&](int64_t index) { return product_at(index); };
    dispatch::scaled_matmul({batch_.numel(), product, /*have_equal_sizes=*/true});
  }

  ScaledProduct whole;  // With the batch dimensions still in front.

 private:
  ScaledProduct product_at(int64_t index) const {
    ScaledProduct one = whole;
    if (batch_.rank() == 0) return one;
    for (Tensor* vector : {&one.bias, &one.row_scale, &one.column_scale}) select(*vector, 1, index);
    for (Tensor* matrix : {&one.left, &one.right, &one.other, &one.out, &one.left_blocks.scale,
                           &one.right_blocks.scale})
      select(*matrix, 2, index);
    for (Tensor* scale : {&one.left_mx_scale, &one.right_mx_scale, &one.out_scale})
      select(*scale, 3, index);
    return one;
  }

  // Leaves the last `rank` dimensions, at one position of the broadcast batch.
  void select(Tensor& tensor, int rank, int64_t index) const {
    for (int dim = batch_.rank(); tensor.rank() > rank; index /= batch_[dim]) {
      --dim;
      tensor = tensor.selected(-rank - 1, tensor.shape[-rank - 1] == 1 ? 0 : index % batch_[dim]);
    }
  }

  bool x1_transposed_, x2_transposed_;
  Shape batch_;
};

}  // namespace cann
