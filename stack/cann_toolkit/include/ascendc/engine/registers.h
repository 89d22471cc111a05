// Ascend 950's vector registers.
#pragma once

#include <initializer_list>

#include "formula.h"

#pragma GCC visibility push(default)

namespace softnpu {

// A register, or a scalar that stands for one. In a pair of registers, the first holds the low half
// of each element and the second the high half.
struct Register {
  uint8_t* bytes = nullptr;
  aclDataType type = ACL_DT_UNDEFINED;
  bool is_pair = false;
  uint64_t scalar = 0;  // Its bits, if `bytes` is null.
};

// One bit for each byte of a register. A lane is on if the bit of its first byte is set.
struct Predicate {
  bool operator[](int bit) const { return words[bit / 64] >> bit % 64 & 1; }
  void set(int bit, bool on) { words[bit / 64] |= uint64_t{on} << bit % 64; }

  uint64_t words[4] = {};
};

// The first `count` lanes of `step` bytes each, or of those only one in `every`.
Predicate first_lanes(int count, int step, int every = 1);

// The lanes that are off become zero, unless `merge` keeps them. The destination comes first.
void apply_registers(Formula formula, std::initializer_list<Register> operands,
                     const Predicate& mask, bool merge);
Predicate compare_registers(Op op, const Register& a, const Register& b, const Predicate& mask);
void select_registers(const Register& to, const Register& a, const Register& b,
                      const Predicate& mask);
// Wide lane i pairs with the narrow lane i * ratio + layout.
void cast_register(Formula formula, const Register& to, const Register& from, int layout,
                   const Predicate& mask, bool merge);
// Gives one result for each `group` lanes, or for all if that is 0.
void reduce_register(Reduction reduction, const Register& to, const Register& from, int group,
                     const Predicate& mask);
void count_in_register(const Register& to, uint64_t first, bool descending);

void pack_register(const Register& to, const Register& from, bool high);
void unpack_register(const Register& to, const Register& from, bool high);
void interleave_registers(const Register& to0, const Register& to1, const Register& a,
                          const Register& b, bool undo);
void permute_register(const Register& to, const Register& from, const Register& indices);
// Packs the lanes that are on, and returns their bytes.
int squeeze_register(const Register& to, const Register& from, const Predicate& mask);
// Each lane gets the number of earlier ones that are on.
void count_lanes_before(const Register& to, const Predicate& mask);
// Adds to each of 128 bins, from `first_bin` on, the bytes that equal it or are at most it.
void add_to_histogram(const Register& to, const Register& from, int first_bin, bool cumulative,
                      const Predicate& mask);

// How a load or a store lays memory over the lanes. Sizes are in bytes.
struct Distribution {
  enum Kind : uint8_t {
    kDense,
    kOne,         // A load gives one element to all lanes, and a store writes the first.
    kWidened,     // An element in memory is the low part of a lane of `lane_bytes`.
    kToBlocks,    // Each of eight elements fills a block.
    kTwice,       // Each element fills two lanes.
    kEveryOther,  // Every other element.
    kAlternate,   // Memory alternates between two registers.
  };
  Kind kind;
  int element_bytes;
  int lane_bytes = 0;
};

void load_register(const Caller& caller, const Register& to, const Register& second,
                   const void* from, Distribution distribution, bool aligned);
void store_register(const Caller& caller, void* to, const Register& from, const Register& second,
                    Distribution distribution, const Predicate& mask);
// Anywhere in UB, whatever the alignment.
void store_first_bytes(const Caller& caller, void* to, const Register& from, int64_t bytes);
// Blocks that are `stride` blocks apart. One moves if any of its bits is set.
void load_blocks(const Caller& caller, const Register& to, const void* from, int64_t stride,
                 const Predicate& mask);
void store_blocks(const Caller& caller, void* to, const Register& from, int64_t stride,
                  const Predicate& mask);
// Indices count elements of `element_bytes`.
void gather_register(const Caller& caller, const Register& to, const void* base, int element_bytes,
                     const Register& indices, const Predicate& mask);
void scatter_register(const Caller& caller, void* base, const Register& from,
                      const Register& indices, const Predicate& mask);
// Each index is the byte offset of a block.
void gather_register_blocks(const Caller& caller, const Register& to, const void* base,
                            const Register& indices, const Predicate& mask);

}  // namespace softnpu

#pragma GCC visibility pop
