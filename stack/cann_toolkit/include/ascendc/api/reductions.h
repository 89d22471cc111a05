// Sums, maxima and minima of a tensor, or of each repeat, block or pair.
#pragma once

#include "lanes.h"

namespace AscendC {

// In the order of softnpu::Keep and of softnpu::Reduction.
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class ReduceType { SUM, MAX, MIN };

}  // namespace AscendC

namespace softnpu {

template <AscendC::ReduceType kType, class T>
void reduce_each(const Caller& caller, Group group, const AscendC::LocalTensor<T>& to,
                 int64_t stride, const Operand& from, const Lanes& lanes,
                 AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE) {
  const Keep keep = kType == AscendC::ReduceType::SUM ? Keep::kValue : static_cast<Keep>(order);
  reduce_groups(caller, static_cast<Reduction>(kType), group, to.place(), stride, from, lanes,
                keep);
}

}  // namespace softnpu

namespace AscendC {

// A card needs `work` for its partial results.
template <class T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               int32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  reduce_all({"ReduceSum", site}, Reduction::kSum, dst.place(), operand(src), first(count),
             Keep::kValue);
}
template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/,
               softnpu::Mask mask, int32_t repeats, int32_t stride, SOFT_NPU_SITE) {
  using namespace softnpu;
  reduce_all({"ReduceSum", site}, Reduction::kSum, dst.place(), operand(src, 1, stride),
             mask.times(repeats), Keep::kValue);
}

#define SOFT_NPU_EXTREME(Name, reduction)                                                         \
  template <class T>                                                                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/, \
            int32_t count, bool index = false, SOFT_NPU_SITE) {                                   \
    using namespace softnpu;                                                                      \
    reduce_all({#Name, site}, Reduction::reduction, dst.place(), operand(src), first(count),      \
               index ? Keep::kValueIndex : Keep::kValue);                                         \
  }                                                                                               \
  template <class T>                                                                              \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& /*work*/, \
            softnpu::Mask mask, int32_t repeats, int32_t stride, bool index = false,              \
            SOFT_NPU_SITE) {                                                                      \
    using namespace softnpu;                                                                      \
    reduce_all({#Name, site}, Reduction::reduction, dst.place(), operand(src, 1, stride),         \
               mask.times(repeats), index ? Keep::kValueIndex : Keep::kValue);                    \
  }
SOFT_NPU_EXTREME(ReduceMax, kMax)
SOFT_NPU_EXTREME(ReduceMin, kMin)
#undef SOFT_NPU_EXTREME

// Mind the order: BlockReduce takes the repeats before the mask.
#define SOFT_NPU_GROUPS(Suffix, TYPE)                                                             \
  template <class T, bool isSetMask = true>                                                       \
  void WholeReduce##Suffix(const LocalTensor<T>& dst, const LocalTensor<T>& src,                  \
                           softnpu::Mask mask, int32_t repeats, int32_t dst_stride,               \
                           int32_t block_stride, int32_t repeat_stride,                           \
                           ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, SOFT_NPU_SITE) {   \
    using namespace softnpu;                                                                      \
    reduce_each<ReduceType::TYPE>({"WholeReduce" #Suffix, site}, Group::kRepeat, dst, dst_stride, \
                                  operand(src, block_stride, repeat_stride),                      \
                                  mask.times<isSetMask>(repeats), order);                         \
  }                                                                                               \
  template <class T, bool isSetMask = true>                                                       \
  void BlockReduce##Suffix(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, \
                           softnpu::Mask mask, int32_t dst_stride, int32_t block_stride,          \
                           int32_t repeat_stride, SOFT_NPU_SITE) {                                \
    using namespace softnpu;                                                                      \
    reduce_each<ReduceType::TYPE>({"BlockReduce" #Suffix, site}, Group::kBlock, dst, dst_stride,  \
                                  operand(src, block_stride, repeat_stride),                      \
                                  mask.times<isSetMask>(repeats));                                \
  }
SOFT_NPU_GROUPS(Sum, SUM)
SOFT_NPU_GROUPS(Max, MAX)
SOFT_NPU_GROUPS(Min, MIN)
#undef SOFT_NPU_GROUPS

template <class T, bool isSetMask = true>
void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                   softnpu::Mask mask, int32_t dst_stride, int32_t block_stride,
                   int32_t repeat_stride, SOFT_NPU_SITE) {
  using namespace softnpu;
  reduce_each<ReduceType::SUM>({"PairReduceSum", site}, Group::kPair, dst, dst_stride,
                               operand(src, block_stride, repeat_stride),
                               mask.times<isSetMask>(repeats));
}

template <class T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats,
                     int32_t mask, int32_t /*dst_block_stride*/, int32_t block_stride,
                     int32_t dst_stride, int32_t repeat_stride, SOFT_NPU_SITE) {
  WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dst_stride, block_stride, repeat_stride,
                               ReduceOrder::ORDER_ONLY_VALUE, site);
}

#define SOFT_NPU_BY_TYPE(Name, group, usual_order)                                                \
  template <ReduceType kType, class T, class U, bool isSetMask = true>                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, softnpu::Mask mask,             \
            int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,     \
            ReduceOrder order = ReduceOrder::usual_order, SOFT_NPU_SITE) {                        \
    using namespace softnpu;                                                                      \
    static_assert(std::is_same_v<T, U>, #Name " needs dst and src of one type");                  \
    reduce_each<kType>({#Name, site}, Group::group, dst, dst_stride,                              \
                       operand(src, block_stride, repeat_stride), mask.times<isSetMask>(repeats), \
                       order);                                                                    \
  }
SOFT_NPU_BY_TYPE(ReduceRepeat, kRepeat, ORDER_VALUE_INDEX)
SOFT_NPU_BY_TYPE(ReduceDataBlock, kBlock, ORDER_ONLY_VALUE)
#undef SOFT_NPU_BY_TYPE

inline int64_t GetAccVal() { return softnpu::settings().last_sum; }
template <class T>
T GetAccVal() {
  return softnpu::from_bits<T>(softnpu::settings().last_sum);
}
template <class T>
T GetReduceRepeatSumSpr() {
  return GetAccVal<T>();
}
template <class T>
void GetReduceMaxMinCount(T& value, T& index) {
  value = GetAccVal<T>();
  index = softnpu::from_bits<T>(softnpu::settings().last_index);
}

}  // namespace AscendC
