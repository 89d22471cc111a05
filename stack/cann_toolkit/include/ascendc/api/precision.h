// Ascend 950's choices of precision. Here every one gives the same result.
#pragma once

namespace AscendC {

// clang-format off
enum class DivAlgo {
  INTRINSIC, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE,
};
enum class SqrtAlgo {
  INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
  PRECISION_1ULP_FTZ_FALSE,
};
// clang-format on
enum class ExpAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
using RsqrtAlgo = SqrtAlgo;
using LnAlgo = ExpAlgo;
using LogAlgo = ExpAlgo;
using ReciprocalAlgo = ExpAlgo;

}  // namespace AscendC

namespace softnpu {

template <class Algorithm>
struct Precision {
  Algorithm algo = Algorithm::INTRINSIC;
};

}  // namespace softnpu

namespace AscendC {

using DivConfig = softnpu::Precision<DivAlgo>;
using SqrtConfig = softnpu::Precision<SqrtAlgo>;
using RsqrtConfig = softnpu::Precision<RsqrtAlgo>;
using ExpConfig = softnpu::Precision<ExpAlgo>;
using LnConfig = softnpu::Precision<LnAlgo>;
using ReciprocalConfig = softnpu::Precision<ReciprocalAlgo>;

inline constexpr DivConfig DEFAULT_DIV_CONFIG;

}  // namespace AscendC
