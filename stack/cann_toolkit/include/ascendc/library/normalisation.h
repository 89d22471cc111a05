// Softmax, layer normalisation and running sums. Each works on rows, and computes in double.
#pragma once

#include "../api/lanes.h"
#include "../engine/rows.h"
#include "../kernel_tiling/kernel_tiling.h"

namespace AscendC {

// The rows and their length with padding, and then without.
struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

template <class T, bool isReuseSource = false, bool isBasicBlock = false, class Statistic>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<Statistic>& sums,
             const LocalTensor<Statistic>& maxima, const LocalTensor<T>& src, const SoftMaxTiling&,
             const SoftMaxShapeInfo& shape, SOFT_NPU_SITE) {
  using namespace softnpu;
  softmax({"SoftMax", site}, operand(dst), operand(src), operand(sums), operand(maxima),
          {shape.srcM, shape.oriSrcK, shape.srcK});
}
template <class T, bool isReuseSource = false, bool isBasicBlock = false, class Statistic>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<Statistic>& sums,
             const LocalTensor<Statistic>& maxima, const LocalTensor<T>& src,
             const LocalTensor<uint8_t>& /*work*/, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape, SOFT_NPU_SITE) {
  SoftMax(dst, sums, maxima, src, tiling, shape, site);
}
template <class T, bool isReuseSource = false, bool isBasicBlock = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape, SOFT_NPU_SITE) {
  SoftMax(dst, LocalTensor<T>(), LocalTensor<T>(), src, tiling, shape, site);
}
template <class T, bool isReuseSource = false, bool isBasicBlock = false>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint8_t>& /*work*/, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape, SOFT_NPU_SITE) {
  SoftMax(dst, src, tiling, shape, site);
}

// (gradient - sum(gradient * y)) * y. With `front`, only the sum, which fills a block.
template <class T, bool isReuseSource = false, bool isNz = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient, const LocalTensor<T>& y,
                 const LocalTensor<uint8_t>& /*work*/, const SoftMaxTiling&, bool front,
                 const SoftMaxShapeInfo& shape, SOFT_NPU_SITE) {
  using namespace softnpu;
  static_assert(!isNz, "SoftmaxGrad takes no NZ layout here");
  softmax_gradient({"SoftmaxGrad", site}, operand(dst), operand(gradient), operand(y), front,
                   {shape.srcM, shape.oriSrcK, shape.srcK});
}

struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

template <class T, const CumSumConfig& kConfig = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            const LocalTensor<uint8_t>& /*work*/, const CumSumInfo& shape, SOFT_NPU_SITE) {
  using namespace softnpu;
  running_sums({"CumSum", site}, operand(dst),
               kConfig.outputLastRow ? operand(last_row) : Operand(), operand(src),
               kConfig.isLastAxis, {shape.outter, shape.inner, shape.inner});
}

// A is the number of rows, and R their length.
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
using LayerNormPara = NormalizePara;

enum class ReducePattern { AR };
struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr NormalizeConfig NLCFG_NORM;
inline constexpr LayerNormConfig LNCFG_NORM;

template <class U, class T, bool isReuseSource = false, const NormalizeConfig& kConfig = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd,
               const LocalTensor<float>& mean, const LocalTensor<float>& variance,
               const LocalTensor<T>& x, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,
               const LocalTensor<uint8_t>& /*work*/, float epsilon, const NormalizePara& shape,
               SOFT_NPU_SITE) {
  using namespace softnpu;
  normalise({"Normalize", site},
            {operand(dst), operand(x), kConfig.isNoGamma ? Operand() : operand(gamma),
             kConfig.isNoBeta ? Operand() : operand(beta), operand(mean), operand(variance),
             operand(rstd), epsilon, true, true},
            {shape.aLength, shape.rLength, shape.rLengthWithPadding});
}

// `spread` gets the reciprocal of the standard deviation, or else the variance.
template <class U, class T, bool isReuseSource = false, const LayerNormConfig& kConfig = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean,
               const LocalTensor<float>& spread, const LocalTensor<T>& x,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const LocalTensor<uint8_t>& /*work*/, const LayerNormPara& shape,
               const LayerNormSeparateTiling&, SOFT_NPU_SITE) {
  using namespace softnpu;
  normalise({"LayerNorm", site},
            {operand(dst), operand(x), kConfig.isNoGamma ? Operand() : operand(gamma),
             kConfig.isNoBeta ? Operand() : operand(beta), operand(mean), operand(spread),
             operand(spread), epsilon, false, kConfig.isOutputRstd},
            {shape.aLength, shape.rLength, shape.rLengthWithPadding});
}

// Welford's method keeps, for each lane, a mean and a sum of squared deviations.
struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;  // 1 over the number of values, with this one.
};
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec;
};

template <class T, class U, bool isReuseSource = false>
void WelfordUpdate(const LocalTensor<U>& new_means, const LocalTensor<U>& new_squares,
                   const LocalTensor<U>& means, const LocalTensor<U>& squares,
                   const LocalTensor<T>& x, const LocalTensor<uint8_t>& /*work*/,
                   const WelfordUpdateParam& params, SOFT_NPU_SITE) {
  using namespace softnpu;
  update_moments({"WelfordUpdate", site}, {operand(new_means), operand(new_squares)},
                 {operand(means), operand(squares)}, operand(x), params.abComputeLength,
                 params.nRec);
}

template <bool isReuseSource = false>
void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& means, const LocalTensor<float>& squares,
                     const LocalTensor<int32_t>& counts, const LocalTensor<uint8_t>& /*work*/,
                     const WelfordFinalizePara& params, SOFT_NPU_SITE) {
  using namespace softnpu;
  const bool is_even = params.headCountLength + params.tailCountLength == 0;
  merge_moments(
      {"WelfordFinalize", site}, {operand(mean), operand(variance)},
      {operand(means), operand(squares)},
      {operand(counts), params.abLength, is_even ? params.abLength : params.headCountLength,
       is_even ? params.rnLength : params.headCount, params.tailCount});
}
template <bool isReuseSource = false>
void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& means, const LocalTensor<float>& squares,
                     const LocalTensor<uint8_t>& work, const WelfordFinalizePara& params,
                     SOFT_NPU_SITE) {
  WelfordFinalize(mean, variance, means, squares, {}, work, params, site);
}

}  // namespace AscendC
