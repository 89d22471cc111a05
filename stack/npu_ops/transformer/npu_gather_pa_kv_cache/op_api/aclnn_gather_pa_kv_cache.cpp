#include "aclnn_gather_pa_kv_cache.h"

#include <algorithm>

#include "kernels/indices.h"
#include "kernels/paged_cache.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

struct Gather {
  PagedCache keys, values;
  Matrix table, lengths, offsets;
  bool cumulative;

  // The first token of each sequence, and then the end of the last. They stop where `key` is full.
  std::vector<int64_t> starts() const {
    std::vector<int64_t> found{0};
    for (int64_t b = 0; b < table.rows(); ++b) {
      const int64_t before = cumulative ? index_at(lengths, b) : 0;
      const int64_t after = index_at(lengths, b + cumulative);
      require(before >= 0 && after >= before, kInvalid, "seq_lens gives sequence ", b,
              " a negative length or start");
      require(!offsets || index_at(offsets, b) >= 0, kInvalid, "seq_offset[", b, "] is negative");
      found.push_back(found.back() + std::min(after - before, keys.tokens.rows() - found.back()));
    }
    return found;
  }

  // Negative if the table or the cache has no such block.
  int64_t slot_of(int64_t sequence, int64_t position) const {
    const int64_t skipped = offsets ? index_at(offsets, sequence) / keys.page : 0;
    const int64_t column = position / keys.page;
    const int64_t block =
        column < table.columns() - skipped ? index_at(table, sequence, skipped + column) : -1;
    return block >= 0 && block < keys.blocks ? block * keys.page + position % keys.page : -1;
  }

  void operator()() const {
    const std::vector<int64_t> first = starts();
    const Scratch<int64_t> slots(first.back());
    for (int64_t b = 0; b < table.rows(); ++b) {
      for (int64_t token = first[b]; token < first[b + 1]; ++token)
        slots[token] = slot_of(b, token - first[b]);
    }
    dispatch::read_cache({keys, values, slots.get(), first.back()});
  }
};

}  // namespace

aclnnStatus aclnnGatherPaKvCacheGetWorkspaceSize(
    const aclTensor* keyCache, const aclTensor* valueCache, const aclTensor* blockTables,
    const aclTensor* seqLens, aclTensor* keyRef, aclTensor* valueRef, const aclTensor* seqOffset,
    char* cacheMode, bool isSeqLensCumsum, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_operator("npu_gather_pa_kv_cache", workspaceSize, executor, [&](Plan& plan) {
    const Tensor key_cache = read_tensor(keyCache, "key_cache", kAnyFormat);
    const Tensor value_cache = read_tensor(valueCache, "value_cache", kAnyFormat);
    const Tensor table = input(blockTables, "block_tables"), lengths = input(seqLens, "seq_lens");
    const Tensor key = output(keyRef, "key"), value = output(valueRef, "value");
    const Tensor offsets = optional_input(seqOffset, "seq_offset");

    const PagedCache keys = checked_cache(key_cache, key, cacheMode);
    const PagedCache values = checked_cache(value_cache, value, cacheMode);
    require_same_slots(keys, values);
    key_cache.require_that(keys.page > 0, kInvalid, "a block must hold a token");
    for (const Tensor* indices : {&table, &lengths, &offsets})
      indices->require_dtype({ACL_INT32, ACL_INT64});
    table.require_rank(2, 2);
    lengths.require_shape({table.shape[0] + isSeqLensCumsum});
    offsets.require_shape({table.shape[0]});
    plan.launch(Gather{keys, values, Matrix(table), Matrix::single_column(lengths),
                       Matrix::single_column(offsets), isSeqLensCumsum});
  });
}

CANN_DEFINE_LAUNCH(aclnnGatherPaKvCache);
