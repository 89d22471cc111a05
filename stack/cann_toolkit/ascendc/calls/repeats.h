// Which elements of its operands a vector call touches, given its mask, repeats and strides.
#pragma once

#include "ascendc/engine/vector.h"
#include "ascendc/machine/call.h"
#include "ascendc/numbers/compute.h"

namespace softnpu {

// Lanes that are consecutive in every operand.
struct Run {
  int64_t first[kMaxOperands];  // In elements of each operand.
  int64_t lane;                 // Counted over all repeats.
  int64_t count;
};

class Repeats {
 public:
  // As on a card, this also sets the mask register.
  Repeats(Call& call, const Operand* operands, int operand_count, const Lanes& lanes);

  int64_t count() const { return count_; }
  int64_t lanes_each() const { return lanes_each_; }

  // Calls body(run) in order, for the repeats from `begin` up to `end`.
  template <class Body>
  void for_each_run(int64_t begin, int64_t end, Body body) const {
    Run run{{}, 0, 0};
    for (int64_t repeat = begin; repeat < end; ++repeat) {
      for (size_t i = 0; i < std::max<size_t>(spans_.size(), 1); ++i) {
        const Range span = spans_.empty() ? only_span_ : spans_[i];
        const int64_t stop = std::min<int64_t>(span.end, total_ - repeat * lanes_each_);
        for (int64_t lane = span.begin; lane < stop;) {
          const Run piece = piece_at(repeat, lane, stop);
          lane += piece.count;
          if (run.count > 0 && continues(run, piece)) {
            run.count += piece.count;
            continue;
          }
          if (run.count > 0) body(run);
          run = piece;
        }
      }
    }
    if (run.count > 0) body(run);
  }

  template <class Body>
  void for_each_run(Body body) const {
    if (!is_one_run_) return for_each_run(0, count_, body);
    if (total_ > 0) body(Run{{}, 0, total_});
  }

 private:
  void find_spans(const Lanes& mask);
  Run piece_at(int64_t repeat, int64_t lane, int64_t stop) const;
  bool continues(const Run& run, const Run& piece) const;

  const Operand* operands_;
  int operand_count_;
  int widths_[kMaxOperands];
  bool is_dense_, is_one_run_;
  int64_t lanes_each_, count_;
  int64_t total_;        // No lane from here on is active.
  int64_t piece_lanes_;  // How many lanes are surely consecutive.
  // The active lanes of a repeat. Only a mask of bits needs the list, which costs an allocation.
  Range only_span_;
  std::vector<Range> spans_;
};

// Checks `count` elements from the element `first` of a tensor, and returns them.
Elements read_elements(Call& call, const Operand& operand, int64_t first, int64_t count);
Elements write_elements(Call& call, const Operand& operand, int64_t first, int64_t count);

inline Range bits_of(const Elements& elements, int64_t count) {
  return bits_at(elements.data, elements.first * elements.width, count * elements.width);
}

// Collects scattered bytes with their marks, to store them as one range. So a call may write over
// its own source.
class Collected {
 public:
  explicit Collected(Call& call) : call_(call) {}

  // The bytes must have been checked already.
  void append(const uint8_t* start, int64_t bytes);
  void append_bits(uint64_t bits, int bytes);
  // Stores them all, and starts afresh.
  void store(const Local& to, int64_t offset);
  int64_t size() const { return bytes_.size(); }

 private:
  Call& call_;
  std::vector<uint8_t> bytes_;
  MarkedParts undefined_;
};

}  // namespace softnpu
