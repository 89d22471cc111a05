// A register's lanes as dense elements, whether it is one register or a pair.
#pragma once

#include <algorithm>

#include "ascendc/engine/registers.h"
#include "ascendc/numbers/elements.h"

namespace softnpu {

// A byte of two four-bit elements counts as one lane.
class RegisterLanes {
 public:
  // Takes a copy, so that a call may write over its source.
  explicit RegisterLanes(const Register& of) : RegisterLanes(of, kZeros) {
    if (!of.is_pair) {
      std::memcpy(bytes_, of.bytes, kRepeatBytes);
      return;
    }
    for (int i = 0; i < 2 * kRepeatBytes / kHalf; ++i) {
      std::memcpy(bytes_ + i * kHalf, of.bytes + i % 2 * kRepeatBytes + i / 2 * kHalf, kHalf);
    }
  }

  static RegisterLanes zeros(const Register& of) { return RegisterLanes(of, kZeros); }

  // Writes the lanes to the register that they were made for.
  void commit() const {
    if (!register_.is_pair) {
      std::memcpy(register_.bytes, bytes_, kRepeatBytes);
      return;
    }
    for (int i = 0; i < 2 * kRepeatBytes / kHalf; ++i) {
      std::memcpy(register_.bytes + i % 2 * kRepeatBytes + i / 2 * kHalf, bytes_ + i * kHalf,
                  kHalf);
    }
  }

  int size() const { return register_.is_pair ? 2 * kRepeatBytes : kRepeatBytes; }
  int lane_bytes() const { return lane_bytes_; }
  int count() const { return size() / lane_bytes_; }
  // The bits of a predicate that one lane has.
  int step() const { return register_.is_pair ? lane_bytes_ / 2 : lane_bytes_; }

  uint8_t* data() { return bytes_; }
  Elements elements() { return {bytes_, register_.type}; }
  uint64_t get(int lane) { return words().get(lane); }
  void set(int lane, uint64_t bits) { words().set(lane, bits); }

 private:
  enum Zeros { kZeros };
  // Only elements of 64 bits come in pairs.
  static constexpr int kHalf = 4;

  RegisterLanes(const Register& of, Zeros)
      : register_(of), lane_bytes_(std::max(width_of(of.type) / 8, 1)) {}

  Elements words() {
    Elements lanes;
    lanes.data = bytes_;
    lanes.width = lane_bytes_ * 8;
    return lanes;
  }

  Register register_;
  int lane_bytes_;
  alignas(64) uint8_t bytes_[2 * kRepeatBytes] = {};
};

// Whether every lane of `step` bytes is on.
inline bool is_full(const Predicate& mask, int step) {
  const uint64_t firsts = ~uint64_t{0} / ((uint64_t{1} << step) - 1);
  return (mask.words[0] & mask.words[1] & mask.words[2] & mask.words[3] & firsts) == firsts;
}

}  // namespace softnpu
