#include "aclnn_rope_with_sin_cos_cache.h"

#include <algorithm>

#include "../op_kernel/mrope.h"
#include "aclnn_rope_with_sin_cos_cache_v2.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

enum CacheMode : int64_t { kRuns, kTurns };

// For each pair of features, the row of `positions` that gives its angle.
std::vector<int32_t> position_rows(const std::vector<int64_t>& sections, int64_t pairs,
                                   int64_t mode) {
  const int64_t count = sections.size();
  require(count == 3 || (count == 4 && mode == kRuns), kInvalid, "mrope_section has ", count,
          " numbers, but it must have 3",
          mode == kRuns ? " or 4" : " in the cache_mode interleave");
  int64_t total = 0;
  for (const int64_t size : sections) {
    require(size >= 0 && size <= pairs, kInvalid, "mrope_section holds ", size,
            ", but it must be from 0 to ", pairs);
    total += size;
  }
  require(total == pairs, kInvalid, "mrope_section adds up to ", total, ", but cos_sin_cache has ",
          pairs, " angles in a row");
  std::vector<int32_t> rows;
  if (mode == kRuns) {
    for (int32_t row = 0; row < count; ++row) rows.insert(rows.end(), sections[row], row);
  } else {
    for (int64_t i = 0; i < pairs; ++i) rows.push_back(i < 3 * sections[i % 3] ? i % 3 : 0);
  }
  return rows;
}

MropeArgs::Projection checked_projection(const Tensor& x, const Tensor& y, const Tensor& query,
                                         int64_t head_size) {
  x.require_dtype_of(query);
  x.require_rank(2, 2);
  x.require_that(x.shape[0] == query.shape[0], kInvalid, "query has ", query.shape[0], " tokens");
  x.require_that(x.shape[1] % head_size == 0, kInvalid, "head_size, ", head_size,
                 ", must divide its last dimension");
  y.require_dtype_of(x);
  y.require_shape(x.shape);
  return {Matrix(x), Matrix(y)};
}

}  // namespace

aclnnStatus aclnnRopeWithSinCosCacheV2GetWorkspaceSize(
    const aclTensor* positionsIn, const aclTensor* queryIn, const aclTensor* keyIn,
    const aclTensor* cosSinCacheIn, const aclIntArray* mropeSection, int64_t headSize,
    bool isNeoxStyle, int64_t cacheMode, aclTensor* queryOut, aclTensor* keyOut,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_mrope", workspaceSize, executor, [&](Plan& plan) {
    const Tensor positions = input(positionsIn, "positions"), query = input(queryIn, "query");
    const Tensor key = input(keyIn, "key"), cache = input(cosSinCacheIn, "cos_sin_cache");
    const Tensor query_out = output(queryOut, "query_out"), key_out = output(keyOut, "key_out");
    const std::vector<int64_t> sections = optional_integers(mropeSection, "mrope_section");

    query.require_dtype(kFloatTypes);
    const int64_t unit = query.dtype == ACL_FLOAT ? 16 : 32;
    require(headSize > 0 && headSize % unit == 0, kInvalid, "head_size is ", headSize,
            ", but it must be a positive multiple of ", unit);
    require(cacheMode == kRuns || cacheMode == kTurns, kInvalid, "cache_mode is ", cacheMode,
            ", but it must be 0 (default) or 1 (interleave)");
    MropeArgs args;
    args.query = checked_projection(query, query_out, query, headSize);
    args.key = checked_projection(key, key_out, query, headSize);
    cache.require_dtype_of(query);
    cache.require_rank(2, 2);
    const int64_t width = cache.shape[1], tokens = query.shape[0];
    cache.require_that(width > 0 && width % unit == 0 && width <= headSize, kInvalid,
                       "its last dimension must be a multiple of ", unit, " up to head_size, ",
                       headSize);

    const bool has_sections =
        std::any_of(sections.begin(), sections.end(), [](int64_t size) { return size != 0; });
    if (has_sections) args.row_of_pair = position_rows(sections, width / 2, cacheMode);
    positions.require_dtype({ACL_INT32, ACL_INT64});
    positions.require_shape(has_sections ? Shape{static_cast<int64_t>(sections.size()), tokens}
                                         : Shape{tokens});

    args.positions = Matrix(positions);
    args.cache = Matrix(cache);
    args.head_size = headSize;
    args.pairing = isNeoxStyle ? Pairing::kHalves : Pairing::kNeighbours;
    plan.launch([args] { dispatch::mrope(args); });
  });
}

aclnnStatus aclnnRopeWithSinCosCacheGetWorkspaceSize(
    const aclTensor* positionsIn, const aclTensor* queryIn, const aclTensor* keyIn,
    const aclTensor* cosSinCacheIn, const aclIntArray* mropeSection, int64_t headSize,
    bool isNeoxStyle, aclTensor* queryOut, aclTensor* keyOut, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return aclnnRopeWithSinCosCacheV2GetWorkspaceSize(positionsIn, queryIn, keyIn, cosSinCacheIn,
                                                    mropeSection, headSize, isNeoxStyle, kRuns,
                                                    queryOut, keyOut, workspaceSize, executor);
}

CANN_DEFINE_LAUNCH(aclnnRopeWithSinCosCacheV2);
CANN_DEFINE_LAUNCH(aclnnRopeWithSinCosCache);
