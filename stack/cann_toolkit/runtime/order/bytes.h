// A set of bytes within one block of memory.
#pragma once

#include <memory>
#include <vector>

#include "soft_npu/work.h"

namespace cann::runtime {

class Bytes {
 public:
  Bytes(size_t offset, size_t size) : begin_(offset), end_(offset + size) {}
  Bytes(size_t offset, const softNpuRange& range) : Bytes(offset, range.size) {
    if (range.rank > 0) pattern_ = pattern_of(range);
  }

  // From the first byte to the last, gaps included.
  size_t offset() const { return begin_; }
  size_t size() const { return end_ - begin_; }
  bool has_gaps() const { return pattern_ != nullptr; }

  bool comes_near(const Bytes& other) const { return begin_ < other.end_ && other.begin_ < end_; }

  // Each of these two may say no where the answer is yes but hard to find. Neither says yes
  // wrongly.
  bool shares_a_byte_with(const Bytes& other) const;
  bool includes(const Bytes& other) const {
    if (has_gaps()) return has_the_same_pattern_as(other);
    return begin_ <= other.begin_ && other.end_ <= end_;
  }

 private:
  // The bytes lie at the sums of `stride * i`, with one i from 0 to `last` for each axis.
  struct Axis {
    int64_t stride, last;
    bool operator==(const Axis& other) const {
      return stride == other.stride && last == other.last;
    }
  };
  using Pattern = std::vector<Axis>;  // By falling stride.

  static std::shared_ptr<const Pattern> pattern_of(const softNpuRange& range);
  static void simplify(Pattern& axes);
  static bool can_sum_to(int64_t target, const Axis* axis, const Axis* end, int& budget);
  bool has_the_same_pattern_as(const Bytes& other) const;

  size_t begin_, end_;
  std::shared_ptr<const Pattern> pattern_;  // Null if there are no gaps.
};

}  // namespace cann::runtime
