// Computing on registers.
#include <optional>

#include "ascendc/engine/core.h"
#include "ascendc/numbers/compute.h"
#include "ascendc/registers/lanes.h"

namespace softnpu {
namespace {

// A source's elements. Only a pair needs a copy, which `room` then holds.
Elements elements_of(const Register& source, std::optional<RegisterLanes>& room) {
  if (source.bytes == nullptr) return Elements::scalar(source.scalar, source.type);
  if (!source.is_pair) return {source.bytes, source.type};
  return room.emplace(source).elements();
}

void commit_masked(RegisterLanes& result, const Register& to, const Predicate& mask, bool merge) {
  if (!is_full(mask, result.step())) {
    RegisterLanes kept = merge ? RegisterLanes(to) : RegisterLanes::zeros(to);
    for (int i = 0; i < result.count(); ++i) {
      if (!mask[i * result.step()]) result.set(i, kept.get(i));
    }
  }
  result.commit();
}

int element_count(const Register& of) {
  return (of.is_pair ? 2 : 1) * kRepeatBytes * 8 / width_of(of.type);
}

}  // namespace

Predicate first_lanes(int count, int step, int every) {
  Predicate mask;
  if (every != 1) {
    for (int lane = 0; lane < count; lane += every) mask.set(lane * step, true);
    return mask;
  }
  const uint64_t firsts = ~uint64_t{0} / ((uint64_t{1} << step) - 1);
  for (int word = 0; word < 4; ++word) {
    const int bits = std::clamp(count * step - word * 64, 0, 64);
    mask.words[word] = bits == 64 ? firsts : firsts & ((uint64_t{1} << bits) - 1);
  }
  return mask;
}

void apply_registers(Formula formula, std::initializer_list<Register> given, const Predicate& mask,
                     bool merge) {
  const Register& to = *given.begin();
  RegisterLanes result = RegisterLanes::zeros(to);
  std::optional<RegisterLanes> room[kMaxOperands];
  Elements operands[kMaxOperands] = {result.elements()};
  for (size_t k = 1; k < given.size(); ++k) operands[k] = elements_of(given.begin()[k], room[k]);
  compute(under_control(formula, to.type, settings().control), operands, given.size(),
          element_count(to));
  commit_masked(result, to, mask, merge);
}

Predicate compare_registers(Op op, const Register& a, const Register& b, const Predicate& mask) {
  uint8_t holds[kRepeatBytes];
  std::optional<RegisterLanes> room[2];
  const Elements operands[] = {{holds, ACL_BOOL}, elements_of(a, room[0]), elements_of(b, room[1])};
  const int count = std::min(element_count(a), kRepeatBytes), step = kRepeatBytes / count;
  compute({op}, operands, 3, count);
  Predicate result;
  for (int i = 0; i < count; ++i) result.set(i * step, holds[i] && mask[i * step]);
  return result;
}

void select_registers(const Register& to, const Register& a, const Register& b,
                      const Predicate& mask) {
  RegisterLanes chosen(a), otherwise(b), result = RegisterLanes::zeros(to);
  for (int i = 0; i < result.count(); ++i) {
    result.set(i, mask[i * result.step()] ? chosen.get(i) : otherwise.get(i));
  }
  result.commit();
}

void cast_register(Formula formula, const Register& to, const Register& from, int layout,
                   const Predicate& mask, bool merge) {
  RegisterLanes source(from), result = merge ? RegisterLanes(to) : RegisterLanes::zeros(to);
  const int to_count = element_count(to), from_count = element_count(from);
  const int count = std::min(to_count, from_count), ratio = std::max(to_count, from_count) / count;
  // Elements of four bits keep together in their byte.
  const int together = std::min(width_of(to.type), width_of(from.type)) == 4 ? 2 : 1;
  const auto narrow_place = [&](int i) {
    return (i / together * ratio + layout % ratio) * together + i % together;
  };
  const auto from_place = [&](int i) { return from_count > count ? narrow_place(i) : i; };

  RegisterLanes before = RegisterLanes::zeros(from), after = RegisterLanes::zeros(to);
  const Elements sources = source.elements(), results = result.elements();
  const Elements operands[] = {after.elements(), before.elements()};
  for (int i = 0; i < count; ++i) operands[1].set(i, sources.get(from_place(i)));
  compute(under_control(formula, to.type, settings().control), operands, 2, count);
  for (int i = 0; i < count; ++i) {
    if (!mask[from_place(i) * kRepeatBytes / from_count]) continue;
    results.set(to_count > count ? narrow_place(i) : i, operands[0].get(i));
  }
  result.commit();
}

void reduce_register(Reduction reduction, const Register& to, const Register& from, int group,
                     const Predicate& mask) {
  RegisterLanes source(from), result = RegisterLanes::zeros(to);
  const int size = group > 0 ? group : source.count();
  std::vector<Term> terms(size);
  for (int first = 0; first < source.count(); first += size) {
    for (int i = 0; i < size; ++i) {
      const uint64_t bits = source.get(first + i);
      // A sum of 16-bit integers has 32 bits.
      terms[i].bits = to.type == from.type
                          ? bits
                          : cast_scalar(bits, from.type, to.type, Round::kNone, Overflow::kUsual);
      terms[i].active = mask[(first + i) * source.step()];
    }
    const Reduced reduced = reduce(reduction, to.type, terms);
    result.set(first / size, reduced.bits);
    if (group == 0) result.set(1, reduced.index);
  }
  result.commit();
}

void count_in_register(const Register& to, uint64_t first, bool descending) {
  RegisterLanes result = RegisterLanes::zeros(to);
  const int count = result.count();
  int16_t steps[kRepeatBytes];
  for (int i = 0; i < count; ++i) steps[i] = descending ? count - 1 - i : i;
  const Elements operands[] = {result.elements(),
                               Elements::scalar(first, to.type),
                               {reinterpret_cast<uint8_t*>(steps), ACL_INT16}};
  compute({Op::kAdd}, operands, 3, count);
  result.commit();
}

void add_to_histogram(const Register& to, const Register& from, int first_bin, bool cumulative,
                      const Predicate& mask) {
  int counts[256] = {};
  for (int i = 0; i < kRepeatBytes; ++i) counts[from.bytes[i]] += mask[i];
  for (int bin = 1; cumulative && bin < 256; ++bin) counts[bin] += counts[bin - 1];
  RegisterLanes bins(to);
  for (int i = 0; i < bins.count() && first_bin + i < 256; ++i) {
    bins.set(i, bins.get(i) + counts[first_bin + i]);
  }
  bins.commit();
}

}  // namespace softnpu
