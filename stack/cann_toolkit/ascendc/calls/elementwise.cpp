// Element-wise calls on tensors.
#include "ascendc/calls/repeats.h"
#include "ascendc/calls/support.h"
#include "ascendc/engine/library.h"
#include "common/numbers.h"

namespace softnpu {
namespace {

// The destination's lanes that come from an undefined lane of a source.
MarkedParts undefined_results(const Call& call, Op op, const Elements* operands, int operand_count,
                              int64_t count) {
  MarkedParts results;
  const uint64_t width = operands[0].width;
  for (int k = operand_count - 1; k > 0; --k) {
    const Elements& source = operands[k];
    if (source.is_scalar) continue;
    for (const MarkedPart& part :
         call.core.undefined.parts_of(bits_of(source, count), call.caller)) {
      const uint64_t begin = part.bits.begin / source.width;
      const uint64_t end = cann::ceil_div(part.bits.end, source.width);
      if (op != Op::kSelect || k == 1) {
        results.push_back({{begin * width, end * width}, part.first_reader});
        continue;
      }
      for (uint64_t i = begin; i < end; ++i) {
        const bool chosen = (operands[1].get(i) != 0) == (k == 2);
        if (chosen) results.push_back({{i * width, (i + 1) * width}, part.first_reader});
      }
    }
  }
  return results;
}

bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

// A card reads a whole repeat before it writes it. So an overlap does harm only where one repeat
// writes what a later one reads.
bool feeds_later_repeat(const Elements& to, const Elements& from, int64_t count, int64_t lanes) {
  for (int64_t done = lanes; done < count; done += lanes) {
    const Range unread{bits_of(from, done).end, bits_of(from, count).end};
    if (overlap(bits_of(to, done), unread)) return true;
  }
  return false;
}

void apply_run(Call& call, Formula formula, Operands given, const Run& run, int64_t lanes_each) {
  const int operand_count = given.size();
  Elements operands[kMaxOperands];
  for (int k = 1; k < operand_count; ++k) {
    operands[k] = read_elements(call, given.begin()[k], run.first[k], run.count);
  }
  const Elements to = operands[0] = write_elements(call, *given.begin(), run.first[0], run.count);
  const Range written = bits_of(to, run.count);
  if (call.checks()) {
    const MarkedParts parts =
        undefined_results(call, formula.op, operands, operand_count, run.count);
    call.core.undefined.replace(written, parts);
  }

  std::vector<uint8_t> copies[kMaxOperands];
  for (int k = 1; k < operand_count; ++k) {
    Elements& source = operands[k];
    const Range read = bits_of(source, run.count);
    const bool in_place = read.begin == written.begin && read.end == written.end;
    if (source.is_scalar || in_place || !overlap(read, written)) continue;
    if (call.checks() && feeds_later_repeat(to, source, run.count, lanes_each)) {
      call.refuse("writes over a part of its source that it has not read yet",
                  "give the result a buffer of its own");
    }
    const auto* start = reinterpret_cast<const uint8_t*>(read.begin / 8);
    copies[k].assign(start, start + cann::ceil_div(read.begin % 8 + read.size(), 8));
    source = {copies[k].data(), source.type, static_cast<int64_t>(read.begin % 8 / source.width)};
  }
  compute(formula, operands, operand_count, run.count);
}

void apply_lanes(Call& call, Formula formula, Operands operands, const Lanes& lanes) {
  const Repeats repeats(call, operands.begin(), operands.size(), lanes);
  if (repeats.count() == 0) return;
  for (const Operand& operand : operands) {
    if (!operand.is_scalar) call.require_aligned(operand.local);
  }
  formula = under_control(formula, operands.begin()->type, call.core.settings.control);
  repeats.for_each_run(
      [&](const Run& run) { apply_run(call, formula, operands, run, repeats.lanes_each()); });
}

// Before 950, a comparison works on whole repeats, whatever its mask or count.
Lanes compared_lanes(Call& call, aclDataType type, const Lanes& lanes) {
  const uint64_t each = kRepeatBytes * 8 / width_of(type);
  if (lanes.kind != Lanes::kCount) {
    return call.core.settings.mask_counts ? lanes : Lanes{Lanes::kLength, each, 0, lanes.repeats};
  }
  if (lanes.low % each != 0) {
    call.core.report({Level::kWarning, "truncated", call.caller,
                      text("compares only ", lanes.low / each * each, " of its ", lanes.low,
                           " elements, since it works on whole repeats"),
                      text("round the count up to a multiple of ", each)});
  }
  return {Lanes::kCount, lanes.low / each * each};
}

}  // namespace

void apply(const Caller& caller, Formula formula, Operands operands, const Lanes& lanes) {
  Call call(caller, Pipe::kVector);
  const Operand &to = operands.begin()[0], &from = operands.begin()[1];
  require_instruction(call, formula, to.type, formula.op == Op::kSelect ? to.type : from.type);
  if (call.core.arch() != kArch950 && to.type == ACL_UINT1) {
    return apply_lanes(call, formula, operands, compared_lanes(call, from.type, lanes));
  }
  const float scale = call.core.settings.dequantisation_scale;
  if (formula.op == Op::kCast && from.type == ACL_INT32 && to.type == ACL_FLOAT16 && scale != 1) {
    // kMul takes the integer path only if its first source is an integer.
    const Operand factor{{}, ACL_FLOAT, 1, 8, true, cann::bit_cast<uint32_t>(scale)};
    return apply_lanes(call, {Op::kMul}, {to, factor, from}, lanes);
  }
  apply_lanes(call, formula, operands, lanes);
}

void apply_library(const Caller& caller, Formula formula, Operands operands, int64_t count) {
  LibraryCall call(caller);
  apply_lanes(call, formula, operands, {Lanes::kCount, static_cast<uint64_t>(count)});
}

void progression(const Caller& caller, const Operand& to, const Operand& first, const Operand& step,
                 const Lanes& lanes) {
  LibraryCall call(caller);
  call.require_aligned(to.local);
  Repeats(call, &to, 1, lanes).for_each_run([&](const Run& run) {
    const Elements result = write_elements(call, to, run.first[0], run.count);
    std::vector<int64_t> indices(run.count);
    for (int64_t i = 0; i < run.count; ++i) indices[i] = run.lane + i;
    const Elements operands[] = {result,
                                 Elements::scalar(step.scalar, step.type),
                                 {reinterpret_cast<uint8_t*>(indices.data()), ACL_INT64},
                                 Elements::scalar(first.scalar, first.type)};
    compute({Op::kMulAdd}, operands, 4, run.count);
    call.core.undefined.clear(bits_of(result, run.count));
  });
}

}  // namespace softnpu
