#include "ascendc/checker/core_races.h"

#include <cstring>

#include "common/text.h"

namespace softnpu {
namespace {

using cann::text;

constexpr uint64_t kCacheLine = 64;

Range in_bits(Range bytes) { return {bytes.begin * 8, bytes.end * 8}; }

}  // namespace

void CoreRaces::SharedAccesses::add(const Actor& actor, Range range) {
  last_.visit(range, [&](Range part, const Actor& last) {
    if (last.core != actor.core) before_.assign(part, last);
  });
  last_.assign(range, actor);
}

template <class Body>
void CoreRaces::SharedAccesses::visit_foreign(const Actor& actor, Range range, Body body) const {
  const auto if_foreign = [&](Range part, const Actor& other) {
    if (other.core != actor.core) body(part, other);
  };
  last_.visit(range, if_foreign);
  before_.visit(range, if_foreign);
}

void CoreRaces::SharedAccesses::clear() {
  last_.clear();
  before_.clear();
}

MarkedParts CoreRaces::read(const Actor& actor, Range range) {
  const auto report = [&](Range, const Actor& writer) { report_read(actor, writer); };
  writes_.visit_foreign(actor, range, report);
  atomics_.visit_foreign(actor, range, report);
  reads_.add(actor, range);

  MarkedParts parts;
  const Range bits = in_bits(range);
  undefined_.visit(bits, [&](Range part, const Stored& stored) {
    parts.push_back({{part.begin - bits.begin, part.end - bits.begin}, stored.first_reader});
  });
  return parts;
}

void CoreRaces::write(const Actor& actor, Range range, const uint8_t* values, bool atomic) {
  reads_.visit_foreign(actor, range,
                       [&](Range, const Actor& reader) { report_read(reader, actor); });
  writes_.visit_foreign(actor, range, [&](Range part, const Actor& earlier) {
    const auto* present = reinterpret_cast<const uint8_t*>(part.begin);
    const bool equal = std::memcmp(present, values + (part.begin - range.begin), part.size()) == 0;
    report_writes(actor, earlier, equal && !atomic);
  });
  if (!atomic) {
    atomics_.visit_foreign(
        actor, range, [&](Range, const Actor& earlier) { report_writes(actor, earlier, false); });
  }
  (atomic ? atomics_ : writes_).add(actor, range);
}

void CoreRaces::note_scalar_write(const Actor& actor, Range range) {
  const Range lines{range.begin / kCacheLine, (range.end - 1) / kCacheLine + 1};
  cache_lines_.visit(lines, [&](Range, const Actor& other) {
    if (other.core == actor.core) return;
    findings_.add({Level::kWarning, "cache-line", actor.caller,
                   "writes to a 64-byte line of GM that another core writes to. A card writes "
                   "back whole lines, so one value may be lost",
                   "give each core whole lines, or store with DataCopyPad", other.caller,
                   text("writes to it on core ", other.core), actor.core});
  });
  cache_lines_.assign(lines, actor);
}

void CoreRaces::note_undefined(const Actor& actor, Range range, const MarkedParts& parts,
                               bool atomic) {
  const Range bits = in_bits(range);
  if (!atomic) undefined_.erase(bits);
  for (const MarkedPart& part : parts) {
    const uint64_t end = std::min(bits.begin + part.bits.end, bits.end);
    undefined_.assign({bits.begin + part.bits.begin, end}, {actor, part.first_reader});
  }
}

void CoreRaces::cores_have_met() {
  reads_.clear();
  writes_.clear();
  atomics_.clear();
  cache_lines_.clear();
}

void CoreRaces::require_defined(Range range, const std::string& name) {
  undefined_.visit(in_bits(range), [&](Range part, const Stored& stored) {
    findings_.add({Level::kError, "uninitialised", stored.first_reader,
                   "reads memory that nothing has set, and the result reaches GM",
                   "fill the tensor first, as with Duplicate, or store only the lanes that are set",
                   stored.store.caller,
                   text("stores it at byte ", part.begin / 8 - range.begin, " of ", name),
                   stored.store.core});
  });
}

void CoreRaces::report_read(const Actor& reader, const Actor& writer) {
  findings_.add({Level::kError, "core-race", reader.caller, "reads GM that another core writes",
                 "put SyncAll() between the two, or read only this core's share", writer.caller,
                 text("writes it on core ", writer.core), reader.core});
}

void CoreRaces::report_writes(const Actor& later, const Actor& earlier, bool equal) {
  // Which came first depends on the threads, so the lower core is the one that is reported.
  const Actor& low = later.core < earlier.core ? later : earlier;
  const Actor& high = later.core < earlier.core ? earlier : later;
  findings_.add({equal ? Level::kWarning : Level::kError, "core-race", low.caller,
                 text("writes GM that another core writes too", equal ? ", with equal values" : ""),
                 "store only this core's share, with DataCopyPad if it is not whole blocks",
                 high.caller, text("writes it on core ", high.core), low.core});
}

}  // namespace softnpu
