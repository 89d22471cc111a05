#include "aclnn_kv_rms_norm_rope_cache.h"

#include <string_view>

#include "../op_kernel/latent_cache.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

struct CacheMode {
  std::string_view name;
  Addressing addressing;
  bool is_tiled;
};

constexpr CacheMode kCacheModes[] = {
    {"Norm", Addressing::kPositions, false},   {"PA", Addressing::kSlots, false},
    {"PA_BNSD", Addressing::kSlots, false},    {"PA_NZ", Addressing::kSlots, true},
    {"PA_BLK_BNSD", Addressing::kRuns, false}, {"PA_BLK_NZ", Addressing::kRuns, true}};

const CacheMode& cache_mode(const char* name) {
  for (const CacheMode& mode : kCacheModes) {
    if (mode.name == name) return mode;
  }
  fail(kInvalid, "cache_mode is '", name,
       "', but it must be 'Norm', 'PA', 'PA_BNSD', 'PA_NZ', 'PA_BLK_BNSD' or 'PA_BLK_NZ'");
}

// `shape` is that of the cache, whose last dimension is this part's width.
LatentPart checked_part(const Tensor& kv, const Tensor& cache, const Tensor& scale,
                        const Tensor& result, const Shape& shape) {
  scale ? cache.require_dtype({ACL_INT8}) : cache.require_dtype_of(kv);
  cache.require_shape(shape);
  scale.require_dtype({ACL_FLOAT});
  scale.require_shape({shape[-1]});
  result.require_dtype_of(kv);
  result.require_shape(kv.shape.with(-1, shape[-1]));
  return {Matrix(cache, 1), Matrix(scale), Matrix(result)};
}

}  // namespace

aclnnStatus aclnnKvRmsNormRopeCacheGetWorkspaceSize(
    const aclTensor* kvIn, const aclTensor* gammaIn, const aclTensor* cosIn, const aclTensor* sinIn,
    const aclTensor* indexIn, aclTensor* kCacheRef, aclTensor* ckvCacheRef,
    const aclTensor* kRopeScaleOptional, const aclTensor* ckvScaleOptional,
    const aclTensor* kRopeOffsetOptional, const aclTensor* cKvOffsetOptional, double epsilon,
    char* cacheModeOptional, bool isOutputKv, aclTensor* kRopeOut, aclTensor* cKvOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_kv_rmsnorm_rope_cache", workspaceSize, executor, [&](Plan& plan) {
    const Tensor kv = input(kvIn, "kv"), gamma = input(gammaIn, "gamma");
    const Tensor cos = input(cosIn, "cos"), sin = input(sinIn, "sin"),
                 index = input(indexIn, "index");
    const Tensor k_cache = output(kCacheRef, "k_cache"),
                 ckv_cache = output(ckvCacheRef, "ckv_cache");
    const Tensor k_scale = optional_input(kRopeScaleOptional, "k_rope_scale");
    const Tensor ckv_scale = optional_input(ckvScaleOptional, "c_kv_scale");
    const unsigned result = isOutputKv ? kWritten : kWritten | kOptional;
    const Tensor k_rope = read_tensor(kRopeOut, "k_rope", result),
                 c_kv = read_tensor(cKvOut, "c_kv", result);
    require(!kRopeOffsetOptional && !cKvOffsetOptional, kInvalid,
            "k_rope_offset and c_kv_offset are not implemented");
    const CacheMode& mode = cache_mode(cacheModeOptional ? cacheModeOptional : "Norm");

    require_latent_tables(kv, cos, sin);
    const int64_t batch = kv.shape[0], length = kv.shape[2];
    kv.require_shape({batch, 1, length, kLatentWidth + kLatentRopeWidth});
    gamma.require_dtype_of(kv);
    gamma.require_shape({kLatentWidth});

    const bool is_paged = mode.addressing != Addressing::kPositions;
    k_cache.require_rank(4, 4);
    const int64_t block_rows = k_cache.shape[is_paged ? 1 : 2];
    k_cache.require_that(block_rows > 0, kInvalid, "it must have room for a token");
    const Shape rows =
        is_paged ? Shape{k_cache.shape[0], block_rows, 1} : Shape{batch, 1, block_rows};
    LatentCacheArgs args;
    args.rope = checked_part(kv, k_cache, k_scale, k_rope, rows + Shape{kLatentRopeWidth});
    args.latent = checked_part(kv, ckv_cache, ckv_scale, c_kv, rows + Shape{kLatentWidth});

    const int64_t entries =
        mode.addressing == Addressing::kRuns ? ceil_div(length, block_rows) : length;
    index.require_dtype({ACL_INT64});
    index.require_shape(is_paged ? Shape{batch * entries} : Shape{batch, length});

    const Shape table = kv.shape.with(-1, kLatentRopeWidth);
    args.kv = Matrix(kv);
    args.gamma = Matrix(gamma);
    args.cos = Matrix(cos.expanded(table));
    args.sin = Matrix(sin.expanded(table));
    args.index = Matrix::single_column(index);
    args.addressing = mode.addressing;
    args.is_tiled = mode.is_tiled;
    args.has_results = isOutputKv && is_paged;
    args.length = length;
    args.block_rows = block_rows;
    args.epsilon = static_cast<float>(epsilon);
    plan.launch([args] { dispatch::write_latent_cache(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnKvRmsNormRopeCache);
