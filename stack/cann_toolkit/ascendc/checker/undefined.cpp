#include "ascendc/checker/undefined.h"

#include <cstring>

namespace softnpu {
namespace {

constexpr uint8_t kPoison[2] = {0xFB, 0x7F};

// Stores through a raw pointer are not seen, but they do overwrite the poison.
bool still_holds_poison(Range bits) {
  for (uint64_t at = bits.begin / 8; at * 8 < bits.end; ++at) {
    if (*reinterpret_cast<const uint8_t*>(at) != kPoison[at % 2]) return false;
  }
  return true;
}

}  // namespace

void poison(uint8_t* start, size_t bytes) {
  const auto first = reinterpret_cast<uintptr_t>(start);
  size_t done = std::min<size_t>(bytes, kBlockBytes);
  for (size_t i = 0; i < done; ++i) start[i] = kPoison[(first + i) % 2];
  for (; done < bytes; done *= 2) std::memcpy(start + done, start, std::min(done, bytes - done));
}

void UndefinedMarks::keep_only_fresh() {
  std::vector<Range> read;
  marks_.visit({0, UINT64_MAX}, [&](Range part, const Caller& first_reader) {
    if (first_reader.name != nullptr) read.push_back(part);
  });
  for (const Range part : read) clear(part);
}

MarkedParts UndefinedMarks::parts_of(Range bits, const Caller& reader) const {
  MarkedParts parts;
  marks_.visit(bits, [&](Range part, const Caller& first_reader) {
    const bool fresh = first_reader.name == nullptr;
    if (fresh && !still_holds_poison(part)) return;
    const Range within{part.begin - bits.begin, part.end - bits.begin};
    parts.push_back({within, fresh ? reader : first_reader});
  });
  return parts;
}

std::optional<Caller> UndefinedMarks::first_reader(Range bits, const Caller& reader) const {
  const MarkedParts parts = parts_of(bits, reader);
  if (parts.empty()) return std::nullopt;
  return parts.front().first_reader;
}

void UndefinedMarks::replace(Range bits, const MarkedParts& parts) {
  clear(bits);
  for (const MarkedPart& part : parts) {
    const uint64_t end = std::min(bits.begin + part.bits.end, bits.end);
    mark({bits.begin + part.bits.begin, end}, part.first_reader);
  }
}

}  // namespace softnpu
