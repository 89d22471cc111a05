#include "aclnn_moe_init_routing_v3.h"

#include <algorithm>

#include "../op_kernel/init_routing.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

constexpr int64_t kMaxExperts = 10240, kMaxListedExperts = 5120;

void require_choice(int64_t value, int64_t last, const char* name) {
  require(value >= 0 && value <= last, kInvalid, name, " is ", value, ", but it must be from 0 to ",
          last);
}

void set_experts(InitRoutingArgs& args, int64_t expert_num, std::vector<int64_t> range) {
  const int64_t most = args.tally == Tally::kPairs ? kMaxListedExperts : kMaxExperts;
  require(expert_num >= 1 && expert_num <= most, kInvalid, "expert_num is ", expert_num,
          ", but it must be from 1 to ", most);
  if (range.empty()) range = {0, expert_num};
  require(range.size() == 2 && range[0] >= 0 && range[0] < range[1] && range[1] <= expert_num,
          kInvalid, "active_expert_range must be two rising numbers from 0 to expert_num, ",
          expert_num);
  args.first_expert = range[0];
  args.active_experts = range[1] - range[0];
}

void set_capacity(InitRoutingArgs& args, int64_t capacity, int64_t expert_num) {
  require(capacity >= 1 && capacity <= args.x.rows(), kInvalid, "expert_capacity is ", capacity,
          ", but it must be from 1 to the ", args.x.rows(), " tokens");
  require(capacity <= INT32_MAX / expert_num, kInvalid, "expert_capacity is ", capacity,
          ", but an int32 must count the rows of all experts");
  require(args.active_experts == expert_num, kInvalid,
          "drop_pad_mode 1 needs every expert in active_expert_range");
  require(!args.lists_slots, kInvalid, "drop_pad_mode 1 needs row_idx_type 0");
  require(args.tally != Tally::kPairs, kInvalid,
          "drop_pad_mode 1 needs expert_tokens_num_type 0 or 1");
  require(!is_mx(args.quantization), kInvalid, "drop_pad_mode 1 needs a quant_mode up to 1");
  args.capacity = capacity;
  args.tally = Tally::kCounts;
}

// Returns the type of the expanded rows.
aclDataType check_quantization(const InitRoutingArgs& args, const Tensor& x, const Tensor& scale,
                               const Tensor& offset) {
  const RowQuantization mode = args.quantization;
  scale.require_dtype({ACL_FLOAT});
  offset.require_dtype({ACL_FLOAT});
  require(!offset || mode == RowQuantization::kStatic, kInvalid, "offset needs quant_mode 0");
  if (mode == RowQuantization::kNone) {
    x.require_dtype({ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_INT8});
    scale.require_shape({x.shape[0]});
    return x.dtype;
  }
  if (is_mx(mode)) {
    require_a5("MX quantisation");
    x.require_dtype(k16BitFloatTypes);
    require(!scale, kInvalid, "scale needs a quant_mode up to 1");
    return mode == RowQuantization::kMxE5M2 ? ACL_FLOAT8_E5M2 : ACL_FLOAT8_E4M3FN;
  }
  x.require_dtype(kFloatTypes);
  if (mode == RowQuantization::kStatic) {
    require(scale && offset, kInvalid, "quant_mode 0 needs scale and offset");
    scale.require_shape({1});
    offset.require_shape({1});
  } else if (scale.shape != Shape{1, x.shape[1]}) {
    scale.require_shape({args.active_experts, x.shape[1]});
  }
  return ACL_INT8;
}

}  // namespace

aclnnStatus aclnnMoeInitRoutingV3GetWorkspaceSize(
    const aclTensor* xIn, const aclTensor* expertIdxIn, const aclTensor* scaleOptional,
    const aclTensor* offsetOptional, int64_t activeNum, int64_t expertCapacity, int64_t expertNum,
    int64_t dropPadMode, int64_t expertTokensNumType, bool expertTokensNumFlag, int64_t quantMode,
    const aclIntArray* activeExpertRangeOptional, int64_t rowIdxType, const aclTensor* expandedXOut,
    const aclTensor* expandedRowIdxOut, const aclTensor* expertTokensCountOrCumsumOut,
    const aclTensor* expandedScaleOut, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_moe_init_routing_v2", workspaceSize, executor, [&](Plan& plan) {
    const Tensor x = input(xIn, "x"), experts = input(expertIdxIn, "expert_idx");
    const Tensor scale = optional_input(scaleOptional, "scale"),
                 offset = optional_input(offsetOptional, "offset");
    const Tensor expanded = output(expandedXOut, "expanded_x"),
                 row_idx = output(expandedRowIdxOut, "expanded_row_idx");
    const Tensor counts = output(expertTokensCountOrCumsumOut, "expert_tokens");
    const Tensor expanded_scale = output(expandedScaleOut, "expanded_scale");
    require_choice(dropPadMode, 1, "drop_pad_mode");
    require_choice(expertTokensNumType, 2, "expert_tokens_num_type");
    require_choice(rowIdxType, 1, "row_idx_type");
    require(quantMode >= -1 && quantMode <= 3, kInvalid, "quant_mode is ", quantMode,
            ", but only -1 to 3 are implemented");
    require(activeNum >= -1, kInvalid, "active_num is ", activeNum, ", but it must be at least -1");
    x.require_rank(2, 2);
    experts.require_dtype({ACL_INT32});
    experts.require_rank(2, 2);
    experts.require_shape({x.shape[0], experts.shape[1]});
    const int64_t slots = experts.numel(), width = x.shape[1];
    experts.require_that(slots <= INT32_MAX, kInvalid, "an int32 must count its elements");

    InitRoutingArgs args;
    args.x = Matrix(x);
    args.experts = Matrix::single_column(experts);
    args.top_k = experts.shape[1];
    args.quantization = static_cast<RowQuantization>(quantMode);
    args.tally = static_cast<Tally>(expertTokensNumType);
    args.has_tally = expertTokensNumFlag;
    args.lists_slots = rowIdxType == 1;
    set_experts(args, expertNum,
                optional_integers(activeExpertRangeOptional, "active_expert_range"));
    if (dropPadMode == 1) set_capacity(args, expertCapacity, expertNum);

    const Shape rows = dropPadMode == 1 ? Shape{expertNum, expertCapacity}
                                        : Shape{activeNum > 0 ? std::min(activeNum, slots) : slots};
    const bool mx = is_mx(args.quantization);
    expanded.require_dtype({check_quantization(args, x, scale, offset)});
    expanded.require_shape(rows + Shape{width});
    row_idx.require_dtype({ACL_INT32});
    row_idx.require_shape({slots});
    counts.require_dtype({ACL_INT64});
    counts.require_shape(args.tally == Tally::kPairs ? Shape{expertNum, 2}
                                                     : Shape{args.active_experts});
    expanded_scale.require_dtype({mx ? ACL_FLOAT8_E8M0 : ACL_FLOAT});
    expanded_scale.require_shape(mx ? rows + Shape{2 * ceil_div(width, 64)} : Shape{rows.numel()});

    args.scale = Matrix(scale, 1);
    args.offset = Matrix(offset, 1);
    args.expanded = Matrix(expanded);
    args.expanded_scale = Matrix(expanded_scale, 1);
    args.row_idx = Matrix(row_idx, 1);
    args.counts = Matrix(counts, 1);
    plan.launch([args] { dispatch::init_routing(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnMoeInitRoutingV3);
