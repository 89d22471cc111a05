#include "aclnn_grouped_matmul_swiglu_quant_v2.h"

#include "../op_kernel/gate_and_quantize.h"
#include "aclnn_grouped_matmul_swiglu_quant_weight_nz_v2.h"
#include "kernels/product_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMxMode = 2;
constexpr int64_t kMostGroups = 1024;
constexpr int64_t kMostColumnsBeforeA5 = 10240;

Tensor only_tensor(const aclTensorList* handle, const char* name, unsigned accept) {
  const std::vector<Tensor> list = read_tensor_list(handle, name, accept);
  require(list.size() == 1, kInvalid, name, " has ", list.size(), " tensors, but it must have one");
  return list[0];
}

struct Experts {
  Tensor x, weight, weight_scale, x_scale, group_list, y, y_scale;
  bool is_mx, list_holds_counts;

  int64_t rows() const { return x.shape[0]; }
  int64_t columns() const { return weight.shape[2]; }

  void check_operands() {
    require(x.dtype != ACL_INT4 && weight.dtype != ACL_INT4 && weight.dtype != ACL_INT32, kInvalid,
            "int4 operands are not implemented");
    require_quantized_pair(x, weight);
    x.require_rank(2, 2);
    weight.require_rank(3, 3);
    weight.require_not_empty();
    weight = checked_weight(weight);
    x.packed();
    weight.packed();
    weight.require_that(weight.shape[1] == x.shape[1], kInvalid, "its K must be that of x, ",
                        x.shape);
    weight.require_that(weight.shape[0] <= kMostGroups, kInvalid,
                        "it may have at most 1024 groups");
    weight.require_that(columns() % 2 == 0, kInvalid, "its N must be even");
    group_list.require_dtype({ACL_INT64});
    group_list.require_shape({weight.shape[0]});
    y.require_shape({rows(), columns() / 2});
  }

  void check_by_rows() const {
    x.require_dtype({ACL_INT8, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_HIFLOAT8});
    y.require_dtype({ACL_INT8, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_HIFLOAT8});
    if (y.dtype != ACL_INT8) require_a5("a quant_dtype other than int8");
    if (columns() > kMostColumnsBeforeA5) require_a5("N above 10240");
    weight_scale.require_dtype(kFloatTypes);
    weight_scale.require_shape({weight.shape[0], columns()});
    for (const Tensor* scale : {&x_scale, &y_scale}) {
      scale->require_dtype({ACL_FLOAT});
      scale->require_shape({rows()});
    }
  }

  void check_mx() const {
    x.require_dtype(kMinifloatTypes);
    y.require_dtype(kMinifloatTypes);
    y.require_that(!is_fp4(y.dtype) || y.strides[1] == 1, kInvalid, "its last stride must be 1");
    y.packed();
    weight.require_that(columns() % 128 == 0, kInvalid, "for MX, 128 must divide its N");
    const int64_t pairs = ceil_div(x.shape[1], 2 * kMxBlock);
    for (const Tensor* scale : {&weight_scale, &x_scale, &y_scale})
      scale->require_dtype({ACL_FLOAT8_E8M0});
    weight_scale.require_shape({weight.shape[0], pairs, columns(), 2});
    x_scale.require_shape({rows(), pairs, 2});
    y_scale.require_shape({rows(), columns() / 128, 2});
  }

  ScaledProduct product(int64_t group, int64_t start, int64_t count, const Tensor& sums) const {
    ScaledProduct one;
    one.left = x.narrowed(0, start, count);
    one.right = weight.selected(0, group).transposed(0, 1);
    one.out = sums.narrowed(0, start, count);
    (is_mx ? one.left_mx_scale : one.row_scale) = x_scale.narrowed(0, start, count);
    if (is_mx) {
      one.right_mx_scale = weight_scale.selected(0, group).transposed(0, 1);
    } else {
      one.column_scale = weight_scale.selected(0, group);
    }
    return one;
  }

  // A row's scale depends on all of its columns, so the products wait in the workspace.
  void run(void* workspace) const {
    const std::vector<int64_t> ends = read_group_ends(group_list, list_holds_counts, rows());
    const Tensor sums = Tensor::over(workspace, ACL_FLOAT, {rows(), columns()});
    dispatch::scaled_matmul({weight.shape[0], [&](int64_t group) {
                               const int64_t start = group > 0 ? ends[group - 1] : 0;
                               return product(group, start, ends[group] - start, sums);
                             }});
    const GateAndQuantizeArgs args{Matrix(sums.narrowed(0, 0, ends.back())), Matrix(y.packed()),
                                   Matrix(y_scale, 1), y.dtype, is_mx};
    dispatch::gate_and_quantize(args);
    leave_undefined(args.y, ends.back());
    leave_undefined(args.scale, ends.back());
  }
};

}  // namespace

aclnnStatus aclnnGroupedMatmulSwigluQuantV2GetWorkspaceSize(
    const aclTensor* x, const aclTensorList* weight, const aclTensorList* weightScale,
    const aclTensorList* weightAssistMatrix, const aclTensor* bias, const aclTensor* xScale,
    const aclTensor* smoothScale, const aclTensor* groupList, int64_t dequantMode, int64_t,
    int64_t quantMode, int64_t groupListType, const aclIntArray*, aclTensor* out,
    aclTensor* outputScale, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator(
      "npu_grouped_matmul_swiglu_quant_v2", workspaceSize, executor, [&](Plan& plan) {
        Experts experts{input(x, "x"),
                        only_tensor(weight, "weight", kAnyFormat),
                        only_tensor(weightScale, "weight_scale", kPlain),
                        input(xScale, "x_scale"),
                        input(groupList, "group_list"),
                        output(out, "the result (quant_dtype)"),
                        output(outputScale, "the result's scale"),
                        quantMode == kMxMode,
                        groupListType == 1};
        require(bias == nullptr, kInvalid, "bias is reserved, and must be None");
        require(smoothScale == nullptr, kInvalid, "smooth_scale is not implemented");
        require(read_tensor_list(weightAssistMatrix, "weight_assist_matrix", kOptional).empty(),
                kInvalid, "weight_assist_matrix is not implemented");
        require(dequantMode == quantMode && (quantMode == 0 || quantMode == kMxMode), kInvalid,
                "dequant_mode ", dequantMode, " with quant_mode ", quantMode,
                " is not implemented; both must be 0, or both 2");
        require(groupListType == 0 || groupListType == 1, kInvalid, "group_list_type is ",
                groupListType, ", but it must be 0 or 1");
        experts.check_operands();
        experts.is_mx ? experts.check_mx() : experts.check_by_rows();
        if (experts.rows() == 0) return;
        plan.launch_with_workspace(experts.rows() * experts.columns() * sizeof(float),
                                   [experts](void* workspace) { experts.run(workspace); });
      });
}

aclnnStatus aclnnGroupedMatmulSwigluQuantWeightNzV2GetWorkspaceSize(
    const aclTensor* x, const aclTensorList* weight, const aclTensorList* weightScale,
    const aclTensorList* weightAssistMatrix, const aclTensor* bias, const aclTensor* xScale,
    const aclTensor* smoothScale, const aclTensor* groupList, int64_t dequantMode,
    int64_t dequantDtype, int64_t quantMode, int64_t groupListType,
    const aclIntArray* tuningConfigOptional, aclTensor* output, aclTensor* outputScale,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return aclnnGroupedMatmulSwigluQuantV2GetWorkspaceSize(
      x, weight, weightScale, weightAssistMatrix, bias, xScale, smoothScale, groupList, dequantMode,
      dequantDtype, quantMode, groupListType, tuningConfigOptional, output, outputScale,
      workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnGroupedMatmulSwigluQuantV2);
CANN_DEFINE_LAUNCH(aclnnGroupedMatmulSwigluQuantWeightNzV2);
