// Moving data: between GM and UB, and between either and the scalar unit.
#pragma once

#include "operands.h"

#pragma GCC visibility push(default)

namespace softnpu {

// `count` pieces of `bytes` each. A gap is the bytes from the end of one piece to the next; in UB
// it follows the padding.
struct Pieces {
  int64_t count = 1, bytes = 0, from_gap = 0, to_gap = 0;
};

// What DataCopyPad adds to a copy.
struct Padding {
  int element_bytes = 1;
  bool compact = false;
  bool has_value = false;
  int left = 0, right = 0;  // In elements.
  uint64_t value = 0;
};

// The bytes that DataCopy moves when it is asked for these: whole blocks.
int64_t whole_blocks(const Caller& caller, int64_t bytes);

// `padding` is null for DataCopy.
void copy_in(const Caller& caller, const Local& to, const Global& from, const Pieces& pieces,
             const Padding* padding);
void copy_out(const Caller& caller, const Global& to, const Local& from, const Pieces& pieces,
              const Padding* padding);
void copy_within(const Caller& caller, const Local& to, const Local& from, const Pieces& pieces);

// A copy of several dimensions, innermost first, in elements.
struct StridedCopy {
  static constexpr int kMaxRank = 5;
  struct Dimension {
    int64_t from_stride = 0, to_stride = 0, size = 1, left = 0, right = 0;
  };
  Dimension dimensions[kMaxRank];
  int element_bytes = 1;
  bool pad_with_nearest = false;
  uint64_t value = 0;
};
void copy_in(const Caller& caller, const Local& to, const Global& from, const StridedCopy& copy);

void fill_global(const Caller& caller, const Global& to, int64_t count, int element_bytes,
                 uint64_t value);

void get_value(const Caller& caller, const Local& from, void* value, int bytes);
void set_value(const Caller& caller, const Local& to, const void* value, int bytes);
void get_value(const Caller& caller, const Global& from, void* value, int bytes);
void set_value(const Caller& caller, const Global& to, const void* value, int bytes);
// For `tensor(i)`, which may be read or written: only its bounds can be checked.
void* reference_to(const Caller& caller, const Local& element, int bytes);
void* reference_to(const Caller& caller, const Global& element, int bytes);

}  // namespace softnpu

#pragma GCC visibility pop
