// What all the cores have done to GM since they last met, and the undefined values left there.
// The caller holds the launch's lock.
#pragma once

#include "ascendc/checker/undefined.h"

namespace softnpu {

// A call on some core.
struct Actor {
  int64_t core;
  Caller caller;

  bool operator==(const Actor& other) const { return core == other.core && caller == other.caller; }
};

class CoreRaces {
 public:
  explicit CoreRaces(Findings& findings) : findings_(findings) {}

  // Returns the undefined parts of what is read.
  MarkedParts read(const Actor& actor, Range range);
  // Comes before the store, so that it can compare `values` with what is there.
  void write(const Actor& actor, Range range, const uint8_t* values, bool atomic);
  void note_scalar_write(const Actor& actor, Range range);
  void note_undefined(const Actor& actor, Range range, const MarkedParts& parts, bool atomic);

  void cores_have_met();
  // At the end of the launch: the range is a result, and must hold no undefined value.
  void require_defined(Range range, const std::string& name);

 private:
  // Accesses that several cores may make to one byte. Of those it keeps the last, and the last by
  // any other core. One of the two is then foreign to whoever asks, if any is.
  class SharedAccesses {
   public:
    void add(const Actor& actor, Range range);
    template <class Body>
    void visit_foreign(const Actor& actor, Range range, Body body) const;
    void clear();

   private:
    IntervalMap<Actor> last_, before_;
  };

  struct Stored {
    Actor store;
    Caller first_reader;

    bool operator==(const Stored& other) const {
      return store == other.store && first_reader == other.first_reader;
    }
  };

  void report_read(const Actor& reader, const Actor& writer);
  void report_writes(const Actor& later, const Actor& earlier, bool equal);

  Findings& findings_;
  SharedAccesses reads_, writes_, atomics_;
  IntervalMap<Actor> cache_lines_;
  IntervalMap<Stored> undefined_;  // By the bit.
};

}  // namespace softnpu
