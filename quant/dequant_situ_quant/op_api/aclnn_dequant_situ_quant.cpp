#include "aclnn_dequant_situ_quant.h"

#include <strings.h>

#include "../op_kernel/dequant_situ_quant.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

struct Inputs {
  Tensor x, weight_scale, activation_scale, bias, quant_scale, quant_offset, group_index;

  void require_present(const Tensor& tensor, const char* name) const {
    require(tensor.present, kNullArgument, name, " is required when x is ", TypeName{x.dtype});
  }
  void require_absent(std::initializer_list<const Tensor*> tensors) const {
    for (const Tensor* tensor : tensors) {
      require(!*tensor, kInvalid, tensor->name, " is not taken when x is ", TypeName{x.dtype});
    }
  }
};

Matrix checked_per_column(const Tensor& tensor, int64_t columns) {
  tensor.require_that(tensor.numel() == 1 || tensor.numel() == columns, kInvalid, "it must have ",
                      columns, " elements, or 1");
  return Matrix::single_row(tensor);
}

void plan_int8(const Inputs& in, DequantSituQuantArgs& args) {
  in.require_present(in.weight_scale, "weight_scale");
  require(in.quant_scale || !args.is_static, kNullArgument,
          "quant_scale is required when quant_type is 'static'");
  in.require_absent({&in.activation_scale, &in.group_index});
  const int64_t width = in.x.shape[-1];
  args.weight_scale = checked_per_column(in.weight_scale, width);
  args.bias = checked_per_column(in.bias, width);
  args.quant_scale = checked_per_column(in.quant_scale, width / 2);
  const Matrix offset = checked_per_column(in.quant_offset, width / 2);
  if (args.is_static) args.quant_offset = offset;
}

void plan_int32(const Inputs& in, DequantSituQuantArgs& args) {
  in.require_present(in.weight_scale, "weight_scale");
  in.require_present(in.activation_scale, "activation_scale");
  in.require_absent({&in.quant_scale, &in.quant_offset});
  in.group_index.require_dtype({ACL_INT64});
  in.group_index.require_rank(1, 1);
  in.group_index.require_not_empty();
  const int64_t rows = in.x.shape[0], width = in.x.shape[1];
  const int64_t groups = in.group_index ? in.group_index.numel() : 1;
  for (const Tensor* tensor : {&in.weight_scale, &in.bias}) {
    const bool flat = tensor->rank() == 1 && !in.group_index;
    tensor->require_shape(flat ? Shape{width} : Shape{groups, width});
  }
  in.activation_scale.require_shape(in.activation_scale.rank() == 2 ? Shape{rows, 1} : Shape{rows});
  args.weight_scale = Matrix(in.weight_scale);
  args.bias = Matrix(in.bias);
  args.activation_scale = Matrix::single_column(in.activation_scale);
  args.counts = Matrix::single_column(in.group_index);
}

}  // namespace

aclnnStatus aclnnDequantSituQuantGetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* weightScaleOptional,
    const aclTensor* activationScaleOptional, const aclTensor* biasOptional,
    const aclTensor* quantScaleOptional, const aclTensor* quantOffsetOptional,
    const aclTensor* groupIndexOptional, double beta, double linearBeta, bool activateLeft,
    char* quantTypeOptional, const aclTensor* yOut, const aclTensor* yScaleOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("dequant_situ_quant", workspaceSize, executor, [&](Plan& plan) {
    const Inputs in{input(xIn, "x"),
                    optional_input(weightScaleOptional, "weight_scale"),
                    optional_input(activationScaleOptional, "activation_scale"),
                    optional_input(biasOptional, "bias"),
                    optional_input(quantScaleOptional, "quant_scale"),
                    optional_input(quantOffsetOptional, "quant_offset"),
                    optional_input(groupIndexOptional, "group_index")};
    const Tensor &x = in.x, y = output(yOut, "y"), y_scale = output(yScaleOut, "y_scale");
    const char* quant_type = quantTypeOptional ? quantTypeOptional : "dynamic";
    const bool is_int8 = x.dtype == ACL_INT8;

    DequantSituQuantArgs args;
    args.is_static = strcasecmp(quant_type, "static") == 0;
    x.require_dtype({ACL_INT8, ACL_INT32, ACL_FLOAT16, ACL_BF16});
    x.require_rank(2, is_int8 ? kMaxRank : 2);
    x.require_not_empty();
    y.require_dtype({ACL_INT8});
    y.require_shape(halved_shape(x, -1, kInvalid));
    y_scale.require_shape(x.shape.before(-1));
    for (const Tensor* tensor : {&in.weight_scale, &in.activation_scale, &in.bias, &in.quant_scale,
                                 &in.quant_offset, &y_scale}) {
      tensor->require_dtype({ACL_FLOAT});
    }
    require(static_cast<float>(beta) != 0, kInvalid, "beta must not be 0");
    require((args.is_static && is_int8) || strcasecmp(quant_type, "dynamic") == 0, kInvalid,
            "quant_type is '", quant_type,
            "', but it must be 'dynamic', or 'static' for an int8 x");
    if (is_int8) {
      plan_int8(in, args);
    } else if (x.dtype == ACL_INT32) {
      plan_int32(in, args);
    } else {
      in.require_absent({&in.weight_scale, &in.activation_scale, &in.bias, &in.quant_scale,
                         &in.quant_offset, &in.group_index});
    }

    args.x = Matrix(x);
    args.y = Matrix(y);
    args.y_scale = Matrix::single_column(y_scale);
    args.halves = activateLeft ? Halves::kGateFirst : Halves::kGateSecond;
    args.beta = static_cast<float>(beta);
    args.linear_beta = static_cast<float>(linearBeta);
    plan.launch([args] { dispatch::dequant_situ_quant(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnDequantSituQuant);
