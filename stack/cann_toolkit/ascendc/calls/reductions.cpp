// Reductions of tensors.
#include "ascendc/calls/repeats.h"
#include "ascendc/engine/library.h"

namespace softnpu {
namespace {

// The lanes of some repeats, with the first reader of each that is undefined.
struct Terms {
  std::optional<Caller> undefined_among(int64_t begin, int64_t end) const {
    for (const MarkedPart& part : undefined) {
      if (int64_t(part.bits.begin) < end * width && int64_t(part.bits.end) > begin * width) {
        return part.first_reader;
      }
    }
    return std::nullopt;
  }

  std::vector<Term> slice(int64_t begin, int64_t end) const {
    return {lanes.begin() + begin, lanes.begin() + end};
  }

  int width;
  std::vector<Term> lanes;
  MarkedParts undefined;
};

Terms read_terms(Call& call, const Operand& from, const Repeats& repeats, int64_t begin,
                 int64_t end) {
  Terms terms{width_of(from.type), {}, {}};
  repeats.for_each_run(begin, end, [&](const Run& run) {
    const Elements source = read_elements(call, from, run.first[0], run.count);
    const int64_t lane = run.lane - begin * repeats.lanes_each();
    terms.lanes.resize(lane + run.count);
    for (int64_t i = 0; i < run.count; ++i) terms.lanes[lane + i] = {source.get(i), true};
    if (!call.checks()) return;
    for (MarkedPart part : call.core.undefined.parts_of(bits_of(source, run.count), call.caller)) {
      part.bits = {part.bits.begin + lane * terms.width, part.bits.end + lane * terms.width};
      terms.undefined.push_back(part);
    }
  });
  terms.lanes.resize((end - begin) * repeats.lanes_each());
  return terms;
}

int words_of(Keep keep) { return keep == Keep::kValueIndex || keep == Keep::kIndexValue ? 2 : 1; }

// `place` counts results, each of one or two elements.
void store_result(Call& call, const Local& to, int64_t place, aclDataType type, Reduced result,
                  Keep keep, const std::optional<Caller>& undefined) {
  const int bytes = width_of(type) / 8, words = words_of(keep);
  const bool value_first = keep == Keep::kValueIndex || keep == Keep::kValue;
  const auto index = static_cast<uint64_t>(result.index);
  const uint64_t pair[] = {value_first ? result.bits : index, value_first ? index : result.bits};
  for (int i = 0; i < words; ++i) {
    call.store(to, (place * words + i) * bytes, &pair[i], bytes, undefined);
  }
  call.core.settings.last_sum = result.bits;
  call.core.settings.last_index = index;
}

Reduced sum_repeats_in_order(aclDataType type, const Terms& terms, int64_t each) {
  uint64_t total = 0;
  for (size_t lane = 0; lane < terms.lanes.size(); lane += each) {
    const uint64_t part = reduce(Reduction::kSum, type, terms.slice(lane, lane + each)).bits;
    total = reduce(Reduction::kSum, type, {{total, true}, {part, true}}).bits;
  }
  return {total, 0};
}

void require_reducible(const Call& call, aclDataType type) {
  if (!call.checks() || call.core.arch() == kArch950) return;
  if (type == ACL_FLOAT || type == ACL_FLOAT16) return;
  call.refuse(text("has no form for ", name_of(type), " on this chip"), "cast to float first");
}

}  // namespace

void reduce_all(const Caller& caller, Reduction reduction, const Local& to, const Operand& from,
                const Lanes& lanes, Keep keep) {
  Core& core = Core::current();
  const bool in_order =
      reduction == Reduction::kSum && lanes.kind == Lanes::kCount && core.arch() == kArchA2;
  {
    LibraryCall call(caller);
    require_reducible(call, from.type);
    call.require_aligned(from.local);
    const Repeats repeats(call, &from, 1, lanes);
    if (repeats.count() == 0) return;
    const Terms terms = read_terms(call, from, repeats, 0, repeats.count());
    const Reduced result = in_order ? sum_repeats_in_order(from.type, terms, repeats.lanes_each())
                                    : reduce(reduction, from.type, terms.lanes);
    store_result(call, to, 0, from.type, result, keep,
                 terms.undefined_among(0, terms.lanes.size()));
  }
  // On A2 it is the scalar unit that stores such a sum, or an index, once it has waited for them.
  if (in_order || (keep == Keep::kValueIndex && core.arch() == kArchA2)) {
    core.order.acquire(Pipe::kScalar, core.order.release(Pipe::kVector));
  }
}

void reduce_groups(const Caller& caller, Reduction reduction, Group group, const Local& to,
                   int64_t stride, const Operand& from, const Lanes& lanes, Keep keep) {
  Call call(caller, Pipe::kVector);
  require_reducible(call, from.type);
  call.require_aligned(from.local);
  const Repeats repeats(call, &from, 1, lanes);
  const int64_t each = repeats.lanes_each();
  const int64_t size = group == Group::kRepeat ? each : group == Group::kBlock ? each / 8 : 2;
  for (int64_t repeat = 0; repeat < repeats.count(); ++repeat) {
    const Terms terms = read_terms(call, from, repeats, repeat, repeat + 1);
    for (int64_t lane = 0; lane < each; lane += size) {
      const std::vector<Term> members = terms.slice(lane, lane + size);
      const auto is_active = [](const Term& term) { return term.active; };
      if (std::none_of(members.begin(), members.end(), is_active)) continue;
      store_result(call, to, (repeat * stride * each + lane) / size, from.type,
                   reduce(reduction, from.type, members), keep,
                   terms.undefined_among(lane, lane + size));
    }
  }
}

void reduce_lines(const Caller& caller, Reduction reduction, const Local& to, const Operand& from,
                  const Lines& lines) {
  LibraryCall call(caller);
  if (lines.lines <= 0 || lines.length <= 0) return;
  const int bytes = width_of(from.type) / 8;
  const int64_t extent =
      (lines.lines - 1) * lines.line_stride + (lines.length - 1) * lines.stride + 1;
  const Elements source = read_elements(call, from, 0, extent);
  const bool has_undefined = call.undefined_in(source.data, extent * bytes).has_value();

  // All are worked out before any is stored, since the destination may be the source.
  std::vector<std::pair<uint64_t, std::optional<Caller>>> results;
  std::vector<Term> terms(lines.length);
  for (int64_t line = 0; line < lines.lines; ++line) {
    std::optional<Caller> undefined;
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t at = line * lines.line_stride + i * lines.stride;
      terms[i] = {source.get(at), true};
      if (has_undefined && !undefined)
        undefined = call.undefined_in(source.data + at * bytes, bytes);
    }
    results.emplace_back(reduce(reduction, from.type, terms).bits, undefined);
  }
  for (int64_t line = 0; line < lines.lines; ++line) {
    call.store(to, line * bytes, &results[line].first, bytes, results[line].second);
  }
}

}  // namespace softnpu
