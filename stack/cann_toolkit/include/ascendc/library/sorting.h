// Sorting. Most calls work on records of 8 bytes, each a value and its index.
#pragma once

#include "../api/lanes.h"
#include "../engine/library.h"

namespace softnpu {

inline constexpr int kSortGroup = 32, kRecordBytes = 8;

}  // namespace softnpu

namespace AscendC {

// The elements of T that so many records take.
template <class T>
constexpr uint32_t GetSortLen(uint32_t records) {
  return records * softnpu::kRecordBytes / sizeof(T);
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t records) {
  return GetSortLen<T>(records);
}

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& values,
            const LocalTensor<uint32_t>& indices, int32_t repeats, SOFT_NPU_SITE) {
  using namespace softnpu;
  sort_records({"Sort32", site}, dst.place(), operand(values), indices.place(),
               int64_t{repeats} * kSortGroup, kSortGroup);
}

template <class T, bool kWhole>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& values,
          const LocalTensor<uint32_t>& indices, const LocalTensor<T>& /*work*/, int32_t repeats,
          SOFT_NPU_SITE) {
  using namespace softnpu;
  const int64_t count = int64_t{repeats} * kSortGroup;
  sort_records({"Sort", site}, dst.place(), operand(values), indices.place(), count,
               kWhole ? count : kSortGroup);
}

// Only older chips must repack the values before they sort them.
template <class T>
void Concat(LocalTensor<T>& packed, const LocalTensor<T>& values, const LocalTensor<T>& /*work*/,
            int32_t /*repeats*/) {
  packed = values;
}

template <class T>
void Extract(const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices,
             const LocalTensor<T>& records, int32_t repeats, SOFT_NPU_SITE) {
  using namespace softnpu;
  const int64_t count = int64_t{repeats} * kSortGroup;
  const Local second_words = records.template ReinterpretCast<uint32_t>()[1].place();
  copy_view({"Extract", site}, indices.place(), second_words, sizeof(uint32_t), {1, {count}, {2}});
  copy_view({"Extract", site}, values.place(), records.place(), sizeof(T),
            {1, {count}, {GetSortLen<T>(1)}});
}

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                 const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}

  LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[4], bool stop, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stop),
        validBit(valid),
        repeatTimes(repeats) {}

  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0, repeatTimes = 1;
};

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info,
             SOFT_NPU_SITE) {
  softnpu::RecordLists merge{
      {lists.src1.place(), lists.src2.place(), lists.src3.place(), lists.src4.place()},
      {},
      info.ifExhaustedSuspension,
      info.repeatTimes};
  for (int i = 0; i < 4; ++i)
    merge.lengths[i] = info.validBit >> i & 1 ? info.elementLengths[i] : 0;
  softnpu::merge_records({"MrgSort", site}, dst.place(), softnpu::kTypeOf<T>, merge);
}

template <class T, bool kStopsWhenOneEnds = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4],
             uint32_t taken[4], uint16_t valid, int32_t repeats, SOFT_NPU_SITE) {
  MrgSort(dst, lists, MrgSort4Info(lengths, kStopsWhenOneEnds, valid, repeats), site);
  for (int i = 0; i < 4 && kStopsWhenOneEnds; ++i) taken[i] = softnpu::settings().merged[i];
}

inline void GetMrgSortResult(uint16_t& a, uint16_t& b, uint16_t& c, uint16_t& d) {
  const uint16_t* taken = softnpu::settings().merged;
  a = taken[0];
  b = taken[1];
  c = taken[2];
  d = taken[3];
}

// Ascend 950's forms, on plain values.
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false;
};
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

template <class T, bool isReuseSource = false, const SortConfig& kConfig = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& src, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  sort_values({"Sort", site},
              {operand(dst), operand(src), operand(indices), {}, count, kConfig.isDescend});
}
template <class T, bool isReuseSource = false, const SortConfig& kConfig = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*work*/, uint32_t count,
          SOFT_NPU_SITE) {
  Sort<T, isReuseSource, kConfig>(dst, indices, src, count, site);
}
template <class T, class U, bool isReuseSource = false,
          const SortConfig& kConfig = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dst_indices, const LocalTensor<T>& src,
          const LocalTensor<U>& src_indices, const LocalTensor<uint8_t>& /*work*/, uint32_t count,
          SOFT_NPU_SITE) {
  using namespace softnpu;
  sort_values({"Sort", site}, {operand(dst), operand(src), operand(dst_indices),
                               operand(src_indices), count, kConfig.isDescend});
}

}  // namespace AscendC
