#include "aclnn_scatter_pa_kv_cache.h"

#include "kernels/indices.h"
#include "kernels/paged_cache.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

void scatter(const PagedCache& keys, const PagedCache& values, const Matrix& slots) {
  const Scratch<int64_t> checked(slots.rows());
  for (int64_t t = 0; t < slots.rows(); ++t) {
    checked[t] = index_at(slots, t);
    require(checked[t] < keys.slots.rows(), kInvalid, "slot_mapping[", t, "] is ", checked[t],
            ", but the cache has ", keys.slots.rows(), " slots");
  }
  dispatch::write_cache({keys, values, checked.get(), slots.rows()});
}

}  // namespace

aclnnStatus aclnnScatterPaKvCacheGetWorkspaceSize(
    const aclTensor* key, aclTensor* keyCacheRef, const aclTensor* slotMapping,
    const aclTensor* value, aclTensor* valueCacheRef, const aclTensor* compressLens,
    const aclTensor* compressSeqOffset, const aclTensor* seqLens, char* cacheMode,
    char* scatterMode, const aclIntArray* /*strides*/, const aclIntArray* /*offsets*/,
    uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_scatter_pa_kv_cache", workspaceSize, executor, [&](Plan& plan) {
    const Tensor new_keys = input(key, "key"), new_values = input(value, "value");
    const Tensor key_cache = read_tensor(keyCacheRef, "key_cache", kWritten | kAnyFormat);
    const Tensor value_cache = read_tensor(valueCacheRef, "value_cache", kWritten | kAnyFormat);
    const Tensor slots = input(slotMapping, "slot_mapping");

    require(!compressLens && !compressSeqOffset && !seqLens, kInvalid,
            "compress_lens, compress_seq_offsets and seq_lens are not implemented");
    require(!scatterMode || std::string_view(scatterMode) == "None", kInvalid,
            "a scatter mode other than None is not implemented");
    const PagedCache keys = checked_cache(key_cache, new_keys, cacheMode);
    const PagedCache values = checked_cache(value_cache, new_values, cacheMode);
    require_same_slots(keys, values);
    slots.require_dtype({ACL_INT32, ACL_INT64});
    slots.require_shape({new_keys.shape[0]});
    plan.launch(
        [keys, values, slots = Matrix::single_column(slots)] { scatter(keys, values, slots); });
  });
}

CANN_DEFINE_LAUNCH(aclnnScatterPaKvCache);
