// A call's accesses to GM.
#include <cstring>

#include "ascendc/machine/call.h"
#include "ascendc/numbers/compute.h"
#include "runtime/core/state.h"

namespace softnpu {
namespace {

// The region that a tensor was made from. Failing that, it is the one that is accessed, or the one
// that the tensor starts just after.
const Region* region_of(const Request& request, const Global& tensor, uint64_t first) {
  const auto base = reinterpret_cast<uintptr_t>(tensor.base);
  const Region* best = nullptr;
  int best_score = 0;
  for (const Region& region : request.regions) {
    const Range range = region.range;
    const bool has_base = range.begin <= base && base < range.end;
    const bool has_first = range.begin <= first && first < range.end;
    const int score = 4 * has_base + 2 * has_first + (base == range.end);
    // Views of one tensor may overlap, and the one that reaches furthest then counts.
    if (score > best_score || (score == best_score && best && range.end > best->range.end)) {
      best = &region;
      best_score = score;
    }
  }
  return best;
}

// A core that spins on a flag in GM keeps its thread, so the core that would set it may never run.
void count_poll(const Call& call, const uint8_t* address) {
  constexpr int64_t kMostPolls = 1 << 20;
  Core& core = call.core;
  core.polls = address == core.polled ? core.polls + 1 : 0;
  core.polled = address;
  if (core.polls < kMostPolls) return;
  core.fail({Level::kError, "hang", call.caller,
             "has read the same GM a million times in a row, as if waiting for another core",
             "wait with SyncAll or IBWait"});
}

void combine(const Settings& settings, uint8_t* to, const uint8_t* from, int64_t bytes) {
  const Op op = settings.atomic == Atomic::kAdd   ? Op::kAdd
                : settings.atomic == Atomic::kMax ? Op::kMax
                                                  : Op::kMin;
  const aclDataType type = settings.atomic_type;
  const Elements operands[] = {{to, type}, {to, type}, {const_cast<uint8_t*>(from), type}};
  compute({op}, operands, 3, bytes * 8 / width_of(type));
}

}  // namespace

int64_t Call::bound_global(const Global& tensor, int64_t offset, int64_t bytes, bool writes) const {
  const uint64_t first = reinterpret_cast<uintptr_t>(tensor.address) + offset;
  const char* verb = writes ? "writes" : "reads";
  if (tensor.base == nullptr) {
    core.fail({Level::kError, "global-overflow", caller, text(verb, " through a null pointer"),
               "call SetGlobalBuffer first, and leave an absent input alone"});
  }
  const Request& request = core.launch.request;
  Range range;
  const char* name = "its allocation";
  if (const Region* region = region_of(request, tensor, first)) {
    range = region->range;
    name = region->name.c_str();
  } else if (const auto found = cann::runtime::find_allocation(tensor.base); found.start) {
    range = range_at(found.start, found.size);
  } else if (request.has_foreign_memory) {
    return bytes;
  } else {
    range = {0, 0};
  }

  const auto begin = static_cast<int64_t>(first - range.begin);
  const auto size = static_cast<int64_t>(range.size());
  const int64_t existing = begin < 0 ? 0 : std::clamp<int64_t>(size - begin, 0, bytes);
  // A card's allocations have a block to spare, and many kernels end with a whole block.
  if (begin >= 0 && begin + bytes < size + kBlockBytes) return existing;
  const Finding finding{writes ? Level::kError : Level::kWarning, "global-overflow", caller,
                        range.end == 0 ? text(verb, " GM outside every argument")
                                       : text(verb, " bytes ", begin, " to ", begin + bytes, " of ",
                                              name, ", which has ", size),
                        "check the offset and the length, above all for the last tile"};
  if (writes) core.fail(finding);
  core.report(finding);
  return existing;
}

MarkedParts Call::read_global(const Global& from, int64_t offset, uint8_t* to, int64_t bytes) {
  const int64_t existing = bound_global(from, offset, bytes, false);
  MarkedParts parts;
  if (existing > 0) {
    const uint8_t* source = from.address + offset;
    count_poll(*this, source);
    if (checks()) {
      touch({Space::kGlobal, false, range_at(source, existing)});
      const std::lock_guard lock(core.launch.mutex);
      parts = core.launch.races.read({core.index, caller}, range_at(source, existing));
    }
    std::memcpy(to, source, existing);
  }
  if (existing < bytes) {
    poison(to + existing, bytes - existing);
    if (checks()) parts.push_back({bits_at(nullptr, existing * 8, (bytes - existing) * 8), caller});
  }
  return parts;
}

void Call::write_global(const Global& to, int64_t offset, const uint8_t* from, int64_t bytes,
                        const MarkedParts& undefined) {
  const int64_t existing = bound_global(to, offset, bytes, true);
  core.polled = nullptr;
  if (existing == 0) return;
  uint8_t* target = to.address + offset;
  const Range range = range_at(target, existing);
  const bool atomic = pipe == Pipe::kOut && core.settings.atomic != Atomic::kNone;
  std::unique_lock lock(core.launch.mutex, std::defer_lock);
  if (checks() || atomic) lock.lock();
  if (checks()) {
    // Atomic copies give the same sum in any order, so here they count as reads.
    touch({Space::kGlobal, !atomic, range});
    const Actor actor{core.index, caller};
    CoreRaces& races = core.launch.races;
    races.write(actor, range, from, atomic);
    races.note_undefined(actor, range, undefined, atomic);
    if (!core.launch.request.pointers.empty()) core.launch.written.assign(range, true);
    if (pipe == Pipe::kScalar) races.note_scalar_write(actor, range);
  }
  if (atomic) return combine(core.settings, target, from, existing);
  std::memcpy(target, from, existing);
}

}  // namespace softnpu
