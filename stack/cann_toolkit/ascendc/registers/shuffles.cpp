// Moving lanes among registers.
#include "ascendc/registers/lanes.h"

namespace softnpu {

void pack_register(const Register& to, const Register& from, bool high) {
  RegisterLanes source(from), result = RegisterLanes::zeros(to);
  const int first = high ? result.count() - source.count() : 0;
  for (int i = 0; i < source.count(); ++i) result.set(first + i, source.get(i));
  result.commit();
}

void unpack_register(const Register& to, const Register& from, bool high) {
  RegisterLanes source(from), result = RegisterLanes::zeros(to);
  const int first = high ? source.count() - result.count() : 0;
  for (int i = 0; i < result.count(); ++i) {
    result.set(i, static_cast<uint64_t>(integer_of(source.get(first + i), from.type)));
  }
  result.commit();
}

void interleave_registers(const Register& to0, const Register& to1, const Register& a,
                          const Register& b, bool undo) {
  RegisterLanes sources[] = {RegisterLanes(a), RegisterLanes(b)};
  RegisterLanes results[] = {RegisterLanes::zeros(to0), RegisterLanes::zeros(to1)};
  const int count = sources[0].count();
  for (int i = 0; i < 2 * count; ++i) {
    if (undo) {
      results[i % 2].set(i / 2, sources[i / count].get(i % count));
    } else {
      results[i / count].set(i % count, sources[i % 2].get(i / 2));
    }
  }
  results[0].commit();
  results[1].commit();
}

void permute_register(const Register& to, const Register& from, const Register& indices) {
  RegisterLanes source(from), places(indices), result = RegisterLanes::zeros(to);
  for (int i = 0; i < std::min(result.count(), places.count()); ++i) {
    result.set(i, source.get(places.get(i) % source.count()));
  }
  result.commit();
}

int squeeze_register(const Register& to, const Register& from, const Predicate& mask) {
  RegisterLanes source(from), result = RegisterLanes::zeros(to);
  int kept = 0;
  for (int i = 0; i < source.count(); ++i) {
    if (mask[i * source.step()]) result.set(kept++, source.get(i));
  }
  result.commit();
  return kept * source.lane_bytes();
}

void count_lanes_before(const Register& to, const Predicate& mask) {
  RegisterLanes result = RegisterLanes::zeros(to);
  for (int i = 1; i < result.count(); ++i) {
    result.set(i, result.get(i - 1) + mask[(i - 1) * result.step()]);
  }
  result.commit();
}

}  // namespace softnpu
