// Vector clocks. Each stream numbers its work, and a clock holds a number for each stream: the
// latest work of that stream that is known to be done.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cann::runtime {

// A stream's place in every clock. A new stream may take over that of a destroyed one.
using Lane = uint32_t;

// One piece of work.
struct Moment {
  Lane lane;
  uint64_t tick;
};

class Clock {
 public:
  bool has(Moment moment) const {
    return moment.lane < ticks_.size() && moment.tick <= ticks_[moment.lane];
  }

  bool has_all(const Clock& other) const {
    for (Lane lane = 0; lane < other.ticks_.size(); ++lane) {
      if (other.ticks_[lane] > 0 && !has({lane, other.ticks_[lane]})) return false;
    }
    return true;
  }

  void join(const Clock& other) {
    if (ticks_.size() < other.ticks_.size()) ticks_.resize(other.ticks_.size());
    for (Lane lane = 0; lane < other.ticks_.size(); ++lane) {
      ticks_[lane] = std::max(ticks_[lane], other.ticks_[lane]);
    }
  }

  Moment advance(Lane lane) {
    if (ticks_.size() <= lane) ticks_.resize(lane + 1);
    return {lane, ++ticks_[lane]};
  }

 private:
  std::vector<uint64_t> ticks_;
};

}  // namespace cann::runtime
