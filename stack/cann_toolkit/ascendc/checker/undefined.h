// Marks on values that nothing has set. They travel with the values, since correct kernels often
// compute on such lanes. Only a marked value that reaches a result is an error.
#pragma once

#include <optional>
#include <vector>

#include "ascendc/checker/findings.h"
#include "ascendc/checker/interval_map.h"

namespace softnpu {

// What UB holds at launch, and what a card leaves undefined. It is NaN as float, half and bfloat16.
void poison(uint8_t* start, size_t bytes);

// Marks are kept by the bit, for Compare and for types of four bits.
inline Range bits_at(const void* start, int64_t first_bit, int64_t bits) {
  const uint64_t begin = reinterpret_cast<uintptr_t>(start) * 8 + first_bit;
  return {begin, begin + bits};
}
inline Range bits_at(const void* start, int64_t bytes) { return bits_at(start, 0, bytes * 8); }

// A marked part of some range, counted from the start of that range.
struct MarkedPart {
  Range bits;
  Caller first_reader;
};
using MarkedParts = std::vector<MarkedPart>;

// The marks of one core's UB.
class UndefinedMarks {
 public:
  // The bits hold poison, which nothing has read yet.
  void mark_fresh(Range bits) { marks_.assign(bits, Caller{}); }
  void mark(Range bits, const Caller& first_reader) { marks_.assign(bits, first_reader); }
  void clear(Range bits) { marks_.erase(bits); }
  // Forgets every mark but the fresh ones, which can tell by themselves if they are out of date.
  void keep_only_fresh();

  // `reader` becomes the first reader of the fresh parts.
  MarkedParts parts_of(Range bits, const Caller& reader) const;
  std::optional<Caller> first_reader(Range bits, const Caller& reader) const;
  void replace(Range bits, const MarkedParts& parts);

 private:
  IntervalMap<Caller> marks_;
};

}  // namespace softnpu
