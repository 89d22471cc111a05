// Sorting and merging.
#include <cmath>
#include <numeric>

#include "ascendc/calls/repeats.h"
#include "ascendc/engine/library.h"

namespace softnpu {
namespace {

constexpr int kRecordBytes = 8, kIndexOffset = 4;

// NaN counts as the greatest value.
bool is_greater(uint64_t a, uint64_t b, aclDataType type) {
  if (is_integer(type)) return integer_of(a, type) > integer_of(b, type);
  const double x = real_of(a, type), y = real_of(b, type);
  return x > y || (std::isnan(x) && !std::isnan(y));
}

// The positions of the values from `begin` up to `end`, in sorted order.
std::vector<int64_t> sorted_order(const Elements& values, int64_t begin, int64_t end,
                                  bool descending) {
  std::vector<int64_t> order(end - begin);
  std::iota(order.begin(), order.end(), begin);
  std::sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
    const uint64_t a = values.get(descending ? i : j), b = values.get(descending ? j : i);
    return is_greater(a, b, values.type) || (i < j && !is_greater(b, a, values.type));
  });
  return order;
}

}  // namespace

void sort_records(const Caller& caller, const Local& to, const Operand& values,
                  const Local& indices, int64_t count, int64_t group) {
  LibraryCall call(caller);
  call.require_aligned(to);
  const Elements keys = read_elements(call, values, 0, count);
  const uint8_t* labels = call.read(indices, 0, count * sizeof(uint32_t));
  const int bytes = keys.width / 8;
  Collected records(call);
  for (int64_t begin = 0; begin < count; begin += group) {
    for (const int64_t i : sorted_order(keys, begin, begin + group, true)) {
      records.append(keys.data + i * bytes, bytes);
      records.append_bits(0, kIndexOffset - bytes);
      records.append(labels + i * sizeof(uint32_t), sizeof(uint32_t));
    }
  }
  records.store(to, 0);
}

void merge_records(const Caller& caller, const Local& to, aclDataType type,
                   const RecordLists& lists) {
  constexpr int kMost = RecordLists::kMost;
  LibraryCall call(caller);
  const int64_t total = std::accumulate(lists.lengths, lists.lengths + kMost, int64_t{0});
  for (int64_t repeat = 0; repeat < lists.repeats; ++repeat) {
    const int64_t offset = repeat * total * kRecordBytes;
    const uint8_t* starts[kMost];
    for (int k = 0; k < kMost; ++k) {
      starts[k] = call.read(lists.lists[k], offset, lists.lengths[k] * kRecordBytes);
    }
    int64_t taken[kMost] = {};
    const auto head = [&](int k) { return starts[k] + taken[k] * kRecordBytes; };
    const auto key = [&](int k) { return Elements(const_cast<uint8_t*>(head(k)), type).get(0); };
    Collected merged(call);
    for (int64_t done = 0; done < total; ++done) {
      int best = -1;
      for (int k = 0; k < kMost; ++k) {
        if (taken[k] == lists.lengths[k]) continue;
        if (best < 0 || is_greater(key(k), key(best), type)) best = k;
      }
      merged.append(head(best), kRecordBytes);
      if (++taken[best] == lists.lengths[best] && lists.stop_when_one_ends) break;
    }
    merged.store(to, offset);
    std::copy(taken, taken + kMost, call.core.settings.merged);
  }
}

void sort_values(const Caller& caller, const ValueSort& sort) {
  LibraryCall call(caller);
  const Elements keys = read_elements(call, sort.from, 0, sort.count);
  const int bytes = keys.width / 8, index_bytes = width_of(sort.to_indices.type) / 8;
  const bool has_indices = sort.from_indices.local.address != nullptr;
  const uint8_t* labels =
      has_indices ? call.read(sort.from_indices.local, 0, sort.count * index_bytes) : nullptr;
  Collected values(call), indices(call);
  for (const int64_t i : sorted_order(keys, 0, sort.count, sort.descending)) {
    values.append(keys.data + i * bytes, bytes);
    if (has_indices) {
      indices.append(labels + i * index_bytes, index_bytes);
    } else {
      indices.append_bits(i, index_bytes);
    }
  }
  values.store(sort.to.local, 0);
  indices.store(sort.to_indices.local, 0);
}

}  // namespace softnpu
