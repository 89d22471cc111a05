// The library: calls that a card makes of many instructions, with barriers among them.
#pragma once

#include "vector.h"

#pragma GCC visibility push(default)

namespace softnpu {

void apply_library(const Caller& caller, Formula formula, Operands operands, int64_t count);

// An array seen through strides, in elements.
struct View {
  static constexpr int kMaxRank = 9;
  int rank = 0;
  int64_t sizes[kMaxRank] = {}, from_strides[kMaxRank] = {};
};
// Broadcasts and transposes. The result is dense.
void copy_view(const Caller& caller, const Local& to, const Local& from, int element_bytes,
               const View& view);

// `lines` results, each of `length` elements. Strides are in elements.
struct Lines {
  int64_t lines = 1, line_stride = 0, length = 0, stride = 1;
};
void reduce_lines(const Caller& caller, Reduction reduction, const Local& to, const Operand& from,
                  const Lines& lines);

// A record is 8 bytes: a value, then at byte 4 its index. Records are sorted in descending order.
void sort_records(const Caller& caller, const Local& to, const Operand& values,
                  const Local& indices, int64_t count, int64_t group);
struct RecordLists {
  static constexpr int kMost = 4;
  Local lists[kMost];
  int64_t lengths[kMost] = {};
  bool stop_when_one_ends = false;
  int repeats = 1;
};
void merge_records(const Caller& caller, const Local& to, aclDataType type,
                   const RecordLists& lists);

// A stable sort of plain values. Without `from_indices`, the indices count from 0.
struct ValueSort {
  Operand to, from, to_indices, from_indices;
  int64_t count = 0;
  bool descending = false;
};
void sort_values(const Caller& caller, const ValueSort& sort);

}  // namespace softnpu

#pragma GCC visibility pop
