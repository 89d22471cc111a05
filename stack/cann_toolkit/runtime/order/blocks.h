// The blocks of memory that streams may use, and what passes from a freed one to the next.
#pragma once

#include "runtime/order/history.h"

namespace cann::runtime {

struct Block {
  char* start;
  size_t size;
  uint64_t serial;  // Tells it from earlier blocks at this address.
  bool is_pinned;
  bool is_in_kept_work;
  std::optional<Lane> owner;   // The stream whose next allocation may get it.
  std::vector<Lane> recorded;  // The streams that its reuse waits for.
  History history;
};

Block* block_holding(const void* address);  // Null if the memory is not tracked.
void untrack(Block& block);

// How many blocks that kept work uses have been freed. While it stands still, such work is safe.
uint64_t losses_of_kept_work();

// Calls `visit(block, bytes, argument, is_write)` for each range of the work in tracked memory.
template <class Visit>
void for_each_range(const softNpuWork& work, Visit visit) {
  struct Listing {
    Visit& visit;
    bool is_write;
  };
  const softNpuRangeVisitor take = [](void* context, const softNpuRange* range) {
    const Listing& listing = *static_cast<Listing*>(context);
    Block* const block = block_holding(range->start);
    if (block == nullptr) return;
    const size_t offset = static_cast<const char*>(range->start) - block->start;
    listing.visit(*block, Bytes(offset, *range), range->name, listing.is_write);
  };
  Listing reads{visit, false}, writes{visit, true};
  work.reads(work.state, take, &reads);
  work.writes(work.state, take, &writes);
}

}  // namespace cann::runtime
