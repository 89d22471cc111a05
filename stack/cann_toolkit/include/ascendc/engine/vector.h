// The vector unit's calls on tensors.
#pragma once

#include <initializer_list>

#include "formula.h"

#pragma GCC visibility push(default)

namespace softnpu {

// The destination comes first, then the sources. A tensor of bits has the type ACL_UINT1.
using Operands = std::initializer_list<Operand>;

// One instruction, which is refused if the chip lacks it.
void apply(const Caller& caller, Formula formula, Operands operands, const Lanes& lanes);

// Which of a reduction's two results are written, and in what order.
enum class Keep : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };

// One result for all the lanes.
void reduce_all(const Caller& caller, Reduction reduction, const Local& to, const Operand& from,
                const Lanes& lanes, Keep keep);

// One result for each group of a repeat. `stride` counts the results of a whole repeat.
enum class Group : uint8_t { kRepeat, kBlock, kPair };
void reduce_groups(const Caller& caller, Reduction reduction, Group group, const Local& to,
                   int64_t stride, const Operand& from, const Lanes& lanes, Keep keep);

// Brcb: each element of `from` fills a block.
void fill_blocks(const Caller& caller, const Operand& to, const Local& from, int repeats);
// `offsets` holds a uint32 for each lane: the byte after `base` that the element moves from or to.
void gather(const Caller& caller, const Operand& to, const Local& from, const Local& offsets,
            int64_t base, const Lanes& lanes);
void scatter(const Caller& caller, const Local& to, const Operand& from, const Local& offsets,
             int64_t base, const Lanes& lanes);
void gather_blocks(const Caller& caller, const Operand& to, const Local& from, const Local& offsets,
                   int repeats);
// GatherMask. `pattern` is a tensor of bits, or the number of a built-in one. Returns the count.
uint64_t compress(const Caller& caller, const Local& to, const Operand& from,
                  const Operand& pattern, int64_t per_repeat, int repeats);
// first + i * step, from two scalars.
void progression(const Caller& caller, const Operand& to, const Operand& first, const Operand& step,
                 const Lanes& lanes);

// a0 b0 a1 b1... over both destinations, or the reverse.
void interleave(const Caller& caller, const Local (&to)[2], const Local (&from)[2],
                int element_bytes, int64_t count, bool undo);

// TransDataTo5HD.
struct BlockTranspose {
  static constexpr int kBlocks = 16;
  Local to[kBlocks], from[kBlocks];
  int element_bytes = 2;
  bool to_high_half = false, from_high_half = false;
  int repeats = 1, to_stride = 0, from_stride = 0;
};
void transpose_blocks(const Caller& caller, const BlockTranspose& transpose);

}  // namespace softnpu

#pragma GCC visibility pop
