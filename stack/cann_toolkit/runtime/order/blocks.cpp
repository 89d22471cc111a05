#include "runtime/order/blocks.h"

#include <functional>
#include <map>

#include "runtime/order/calls.h"
#include "runtime/order/lock.h"
#include "runtime/order/pinned.h"
#include "runtime/order/streams.h"

namespace cann::runtime {
namespace {

// Shapes that never repeat would leave ever more behind. Forgetting it can only hide a race.
constexpr size_t kMostLegacies = 4096;
// Every small operator makes and frees a block, so that must cost no malloc.
constexpr size_t kSpareNodes = 64;

struct Blocks {
  using Map = std::map<const void*, Block, std::greater<>>;
  Map live;
  std::vector<Map::node_type> spare;
  // What freed blocks have left for the next one, by owner and size.
  std::map<std::pair<Lane, size_t>, History> legacies;
  uint64_t serials = 0, losses = 0;
};

Blocks& blocks() { return immortal<Blocks>(); }

Block& block_starting_at(const void* start) {
  auto& spare = blocks().spare;
  if (spare.empty()) return blocks().live[start];
  Blocks::Map::node_type node = std::move(spare.back());
  spare.pop_back();
  node.key() = start;
  return blocks().live.insert(std::move(node)).position->second;
}

void bequeath(Block& block) {
  for (const Lane lane : block.recorded) block.history.forget(stream_in(lane).clock);
  if (block.history.empty()) return;
  auto& legacies = blocks().legacies;
  if (legacies.size() > kMostLegacies) legacies.clear();
  legacies[{*block.owner, block.size}].inherit(block.history, host_clock());
}

void untrack(Blocks::Map::iterator entry) {
  Block& block = entry->second;
  if (block.is_pinned) stop_watching(block);
  if (block.owner) bequeath(block);
  blocks().losses += block.is_in_kept_work;
  Blocks::Map::node_type node = blocks().live.extract(entry);
  if (blocks().spare.size() < kSpareNodes) blocks().spare.push_back(std::move(node));
}

}  // namespace

Block* block_holding(const void* address) {
  const auto found = blocks().live.lower_bound(address);
  if (found == blocks().live.end()) return nullptr;
  Block& block = found->second;
  return address < block.start + block.size ? &block : nullptr;
}

void untrack(Block& block) { untrack(blocks().live.find(block.start)); }

uint64_t losses_of_kept_work() { return blocks().losses; }

bool is_tracked(const void* address) {
  const Lock lock;
  return block_holding(address) != nullptr;
}

}  // namespace cann::runtime

using namespace cann::runtime;

void softNpuTrackMemory(const void* start, size_t size, bool isPinned, aclrtStream owner) {
  if (start == nullptr || size == 0) return;
  const Lock lock;
  Block& block = block_starting_at(start);
  block.start = static_cast<char*>(const_cast<void*>(start));
  block.size = size;
  block.serial = ++blocks().serials;
  block.is_pinned = isPinned;
  block.is_in_kept_work = false;
  block.owner.reset();
  block.recorded.clear();
  block.history.clear();
  if (const Stream* stream = find<Stream>(owner)) {
    block.owner = stream->lane;
    const auto legacy = blocks().legacies.find({stream->lane, size});
    if (legacy != blocks().legacies.end()) block.history.swap(legacy->second);
  }
}

void softNpuUntrackMemory(const void* start) {
  const Lock lock;
  const auto found = blocks().live.find(start);
  if (found != blocks().live.end()) untrack(found);
}

void softNpuRecordStream(const void* address, aclrtStream stream) {
  const Lock lock;
  Block* const block = block_holding(address);
  const Stream* const user = find<Stream>(stream);
  if (block == nullptr || user == nullptr) return;
  auto& lanes = block->recorded;
  if (std::count(lanes.begin(), lanes.end(), user->lane) == 0) lanes.push_back(user->lane);
}
