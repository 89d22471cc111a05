// Which calls of one core are ordered, and which have touched what.
//
// Each pipe's work is cut into epochs: one ends whenever the pipe sets a flag or meets a barrier.
// Each pipe also has a vector clock, which gives for every pipe the last epoch that it has waited
// for. An earlier access is ordered before a new one if the new pipe's clock has reached its epoch.
#pragma once

#include <array>
#include <optional>

#include "ascendc/checker/findings.h"
#include "ascendc/checker/interval_map.h"

namespace softnpu {

inline constexpr int kPipes = 4;
using Clock = std::array<uint64_t, kPipes>;

const char* name_of(Pipe pipe);

enum class Space { kLocal, kGlobal };

struct Access {
  Space space;
  bool writes;
  Range range;
};

// An earlier access that nothing orders before a new one.
struct Hazard {
  Pipe pipe;
  bool wrote;
  Caller caller;
};

class PipeOrder {
 public:
  PipeOrder(bool auto_sync, bool vector_is_ordered);

  // Stands for all that the pipe has done so far.
  Clock release(Pipe pipe);
  // Puts all that the clock stands for before the pipe's later work.
  void acquire(Pipe pipe, const Clock& clock);
  void barrier(Pipe pipe);

  // A call begins: the scalar unit hands it to its pipe.
  void issue(Pipe pipe);
  std::optional<Hazard> check(Pipe pipe, const Access& access);
  void record(Pipe pipe, const Access& access, const Caller& caller);

 private:
  struct Touch {
    uint64_t epoch;
    Caller caller;

    bool operator==(const Touch& other) const {
      return epoch == other.epoch && caller == other.caller;
    }
  };
  // The last touch of each byte by one pipe.
  struct History {
    IntervalMap<Touch> touches;
    uint64_t last_epoch = 0;
  };

  History& history(Space space, int pipe, bool writes) {
    return histories_[static_cast<int>(space)][pipe][writes];
  }
  bool is_ordered_by_hardware(Pipe earlier, Pipe later) const;
  bool is_ordered_by_compiler(Pipe earlier, Pipe later) const;

  const bool auto_sync_, vector_is_ordered_;
  Clock epochs_{1, 1, 1, 1};
  std::array<Clock, kPipes> clocks_{};
  History histories_[2][kPipes][2];
};

}  // namespace softnpu
