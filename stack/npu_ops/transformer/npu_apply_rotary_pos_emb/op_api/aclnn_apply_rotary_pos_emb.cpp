#include "aclnn_apply_rotary_pos_emb.h"

#include <array>
#include <string_view>

#include "aclnn_apply_rotary_pos_emb_v2.h"
#include "kernels/rotary_sections.h"

using namespace cann;

namespace {

enum Layout : int64_t { kBsnd = 1, kSbnd, kBnsd, kTnd };

constexpr int64_t kMaxWidth = 1024;

void check_width(const Tensor& query, std::string_view mode) {
  const int64_t width = query.shape[-1], unit = mode == "quarter" ? 4 : 2;
  query.require_that(width % unit == 0 && width <= kMaxWidth, kInvalid,
                     "its last dimension must be a multiple of ", unit, " up to ", kMaxWidth);
  query.require_that(is_a5() || width == 64 || width == 128, kInvalid,
                     "its last dimension must be 64 or 128 on ", soc_name());
}

void check_shapes(const Tensor& query, const Tensor& key, const Tensor& cos, int64_t layout) {
  const int heads = layout == kBnsd ? 1 : -2, batch = layout == kSbnd ? 1 : 0;
  key.require_rank(query.rank(), query.rank());
  key.require_shape(query.shape.with(heads, key.shape[heads]));
  const Shape table = query.shape.with(heads, 1);
  if (cos.shape != table && layout != kTnd && cos.shape == table.with(batch, 1)) {
    return require_a5("a table that the batch shares");
  }
  cos.require_shape(table);
}

}  // namespace

aclnnStatus aclnnApplyRotaryPosEmbV2GetWorkspaceSize(aclTensor* queryRef, aclTensor* keyRef,
                                                     const aclTensor* cosIn, const aclTensor* sinIn,
                                                     int64_t layout, char* rotaryMode,
                                                     uint64_t* workspaceSize,
                                                     aclOpExecutor** executor) {
  return plan_operator("npu_apply_rotary_pos_emb", workspaceSize, executor, [&](Plan& plan) {
    const Tensor query = output(queryRef, "query"), key = output(keyRef, "key");
    const Tensor cos = input(cosIn, "cos"), sin = input(sinIn, "sin");
    const std::string_view mode = rotaryMode ? rotaryMode : "half";
    require(mode == "half" || mode == "interleave" || mode == "quarter", kInvalid,
            "rotary_mode is '", mode.data(), "', but it must be 'half', 'interleave' or 'quarter'");
    require(layout >= kBsnd && layout <= kTnd, kInvalid, "layout is ", layout,
            ", but it must be 1 (BSND), 2 (SBND), 3 (BNSD) or 4 (TND)");
    if (mode != "half") require_a5("the rotary_mode interleave or quarter");
    if (layout == kSbnd || layout == kBnsd) require_a5("the layout SBND or BNSD");

    query.require_dtype(kFloatTypes);
    for (const Tensor* tensor : {&key, &cos, &sin}) tensor->require_dtype_of(query);
    const int rank = layout == kTnd ? 3 : 4;
    query.require_rank(rank, rank);
    check_width(query, mode);
    check_shapes(query, key, cos, layout);
    sin.require_shape(cos.shape);

    const Pairing pairing = mode == "interleave" ? Pairing::kNeighbours : Pairing::kHalves;
    const auto make_args = [&](auto section_of) {
      const auto in_place = [&](const Tensor& x) {
        return RotaryArgs{section_of(x), section_of(cos.expanded(x.shape)),
                          section_of(sin.expanded(x.shape)), section_of(x), pairing};
      };
      return std::array{in_place(query), in_place(key)};
    };
    launch_by_section(plan, mode == "quarter", make_args,
                      [](const std::array<RotaryArgs, 2>& both) {
                        for (const RotaryArgs& args : both) {
                          if (args.x.rows() > 0 && args.x.columns() > 0) dispatch::rotary(args);
                        }
                      });
  });
}

aclnnStatus aclnnApplyRotaryPosEmbGetWorkspaceSize(aclTensor* queryRef, aclTensor* keyRef,
                                                   const aclTensor* cosIn, const aclTensor* sinIn,
                                                   int64_t layout, uint64_t* workspaceSize,
                                                   aclOpExecutor** executor) {
  return aclnnApplyRotaryPosEmbV2GetWorkspaceSize(queryRef, keyRef, cosIn, sinIn, layout, nullptr,
                                                  workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnApplyRotaryPosEmbV2);
CANN_DEFINE_LAUNCH(aclnnApplyRotaryPosEmb);
