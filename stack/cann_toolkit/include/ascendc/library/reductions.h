// The library's reductions of rows and columns.
#pragma once

#include "../api/reductions.h"
#include "../engine/library.h"

namespace AscendC::Pattern::Reduce {

// A is an axis that stays, and R one that is reduced.
struct AR {};
struct RA {};

}  // namespace AscendC::Pattern::Reduce

namespace softnpu {

template <class Pattern, class T>
void reduce_matrix(const Caller& caller, Reduction reduction, const AscendC::LocalTensor<T>& to,
                   const AscendC::LocalTensor<T>& from, const uint32_t* shape, bool padded) {
  constexpr int64_t kPerBlock = kBlockBytes / sizeof(T);
  const int64_t rows = shape[0], columns = shape[1];
  const int64_t stride = padded ? (columns + kPerBlock - 1) / kPerBlock * kPerBlock : columns;
  const bool each_row = std::is_same_v<Pattern, AscendC::Pattern::Reduce::AR>;
  reduce_lines(caller, reduction, to.place(), operand(from),
               each_row ? Lines{rows, stride, columns, 1} : Lines{columns, 1, rows, stride});
}

}  // namespace softnpu

namespace AscendC {

#define SOFT_NPU_REDUCE(Name, reduction)                                                        \
  template <class T, class Axes, bool isReuseSource = false>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* shape,        \
            bool padded, SOFT_NPU_SITE) {                                                       \
    softnpu::reduce_matrix<Axes>({#Name, site}, softnpu::Reduction::reduction, dst, src, shape, \
                                 padded);                                                       \
  }                                                                                             \
  template <class T, class Axes, bool isReuseSource = false>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
            const LocalTensor<uint8_t>& /*work*/, const uint32_t* shape, bool padded,           \
            SOFT_NPU_SITE) {                                                                    \
    Name<T, Axes>(dst, src, shape, padded, site);                                               \
  }
SOFT_NPU_REDUCE(ReduceSum, kSum)
SOFT_NPU_REDUCE(ReduceMax, kMax)
SOFT_NPU_REDUCE(ReduceMin, kMin)
SOFT_NPU_REDUCE(ReduceMean, kMean)
SOFT_NPU_REDUCE(ReduceProd, kProduct)
SOFT_NPU_REDUCE(ReduceAny, kMax)
SOFT_NPU_REDUCE(ReduceAll, kMin)
#undef SOFT_NPU_REDUCE

// The first n of each of `outter` rows, which are `inner` apart.
struct SumParams {
  uint32_t outter = 1, inner, n;
};
using MeanParams = SumParams;

template <class T, int32_t kAxis = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& rows,
         SOFT_NPU_SITE) {
  using namespace softnpu;
  reduce_lines({"Sum", site}, Reduction::kSum, dst.place(), operand(src),
               {rows.outter, rows.inner, rows.n});
}
template <class T, int32_t kAxis = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*work*/,
         const SumParams& rows, SOFT_NPU_SITE) {
  Sum(dst, src, rows, site);
}
template <class T, class Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& rows,
          SOFT_NPU_SITE) {
  using namespace softnpu;
  reduce_lines({"Mean", site}, Reduction::kMean, dst.place(), operand(src),
               {rows.outter, rows.inner, rows.n});
}
template <class T, class Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src,
          const LocalTensor<uint8_t>& /*work*/, const MeanParams& rows, SOFT_NPU_SITE) {
  Mean(dst, src, rows, site);
}

}  // namespace AscendC
