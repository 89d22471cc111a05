// The checker's one data structure. Its cost follows the number of ranges, and not of bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace softnpu {

struct Range {
  uint64_t begin, end;

  uint64_t size() const { return end - begin; }
  bool operator==(const Range& other) const { return begin == other.begin && end == other.end; }
};

inline Range range_at(const void* start, uint64_t bytes) {
  const auto begin = reinterpret_cast<uintptr_t>(start);
  return {begin, begin + bytes};
}

// Gives values to ranges that do not overlap. Neighbours with equal values become one range.
template <class Value>
class IntervalMap {
 public:
  bool empty() const { return pieces_.empty(); }
  size_t size() const { return pieces_.size(); }
  void clear() { pieces_.clear(); }

  // Calls body(part, value) for each part of the range that has a value, in order.
  template <class Body>
  void visit(Range range, Body body) const {
    for (auto at = pieces_.upper_bound(range.begin); at != pieces_.end(); ++at) {
      const Piece& piece = at->second;
      if (piece.begin >= range.end) return;
      body(Range{std::max(piece.begin, range.begin), std::min(at->first, range.end)}, piece.value);
    }
  }

  void erase(Range range) {
    if (range.begin < range.end) cut_out(pieces_.upper_bound(range.begin), range);
  }

  void assign(Range range, const Value& value) {
    if (range.begin >= range.end) return;
    auto next = pieces_.upper_bound(range.begin);
    // A loop uses the same buffer again and again, which then needs no allocation.
    if (next != pieces_.end() && next->first == range.end && next->second.begin == range.begin) {
      next->second.value = value;
      return;
    }
    next = cut_out(next, range);
    if (next != pieces_.begin()) {
      const auto before = std::prev(next);
      if (before->first == range.begin && before->second.value == value) {
        range.begin = before->second.begin;
        pieces_.erase(before);
      }
    }
    if (next != pieces_.end() && next->second.begin == range.end && next->second.value == value) {
      next->second.begin = range.begin;
    } else {
      pieces_.emplace_hint(next, range.end, Piece{range.begin, value});
    }
  }

 private:
  struct Piece {
    uint64_t begin;
    Value value;
  };
  using Iterator = typename std::map<uint64_t, Piece>::iterator;

  // `at` is the first piece that ends after the range begins. Returns the first after the range.
  Iterator cut_out(Iterator at, Range range) {
    while (at != pieces_.end() && at->second.begin < range.end) {
      if (at->second.begin < range.begin) pieces_.emplace_hint(at, range.begin, at->second);
      if (at->first > range.end) {
        at->second.begin = range.end;
        break;
      }
      at = pieces_.erase(at);
    }
    return at;
  }

  std::map<uint64_t, Piece> pieces_;  // By where each ends.
};

}  // namespace softnpu
