// The library's element-wise functions. A card approximates them, and here they are accurate to the
// last bits. Their `work` tensors are left alone.
#pragma once

#include "../api/arithmetic.h"
#include "../engine/library.h"

namespace AscendC {

// Ascend 950's choices of method, which all give the same result here.
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class SinAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
using CosAlgo = SinAlgo;
// clang-format off
struct ErfConfig { ErfAlgo algo = {}; };
struct TanhConfig { TanhAlgo algo = {}; };
struct SinConfig { SinAlgo algo = {}; };
struct CosConfig { CosAlgo algo = {}; };
struct PowerConfig { PowerAlgo algo = {}; };
// clang-format on

#define SOFT_NPU_LIBRARY_TEMPLATE \
  template <class T, bool isReuseSource = false, const auto& kMethod = DEFAULT_DIV_CONFIG>

// Without a count, a function works on the whole of its source.
#define SOFT_NPU_FUNCTION_OF(TEMPLATE, Name, ...)                                           \
  TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,  \
                     SOFT_NPU_SITE) {                                                       \
    using namespace softnpu;                                                                \
    apply_library({#Name, site}, {__VA_ARGS__}, {operand(dst), operand(src)}, count);       \
  }                                                                                         \
  TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                  \
                     const LocalTensor<uint8_t>& /*work*/, uint32_t count, SOFT_NPU_SITE) { \
    Name(dst, src, count, site);                                                            \
  }                                                                                         \
  TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                  \
                     const LocalTensor<uint8_t>& /*work*/, SOFT_NPU_SITE) {                 \
    Name(dst, src, src.GetSize(), site);                                                    \
  }                                                                                         \
  TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SOFT_NPU_SITE) { \
    Name(dst, src, src.GetSize(), site);                                                    \
  }
#define SOFT_NPU_FUNCTION(Name) \
  SOFT_NPU_ADDRESSABLE(Name) SOFT_NPU_FUNCTION_OF(SOFT_NPU_LIBRARY_TEMPLATE, Name, Op::k##Name)
#define SOFT_NPU_ROUNDING(Name, round) \
  SOFT_NPU_FUNCTION_OF(SOFT_NPU_LIBRARY_TEMPLATE, Name, Op::kWhole, softnpu::Round::round)
#define SOFT_NPU_GELU_TEMPLATE template <class T, bool kPrecise = false, bool kFast = false>

SOFT_NPU_FUNCTION(Acos)
SOFT_NPU_FUNCTION(Acosh)
SOFT_NPU_FUNCTION(Asin)
SOFT_NPU_FUNCTION(Asinh)
SOFT_NPU_FUNCTION(Atan)
SOFT_NPU_FUNCTION(Atanh)
SOFT_NPU_FUNCTION(Cos)
SOFT_NPU_FUNCTION(Cosh)
SOFT_NPU_FUNCTION(Erf)
SOFT_NPU_FUNCTION(Erfc)
SOFT_NPU_FUNCTION(Frac)
SOFT_NPU_FUNCTION(Lgamma)
SOFT_NPU_FUNCTION(Log)
SOFT_NPU_FUNCTION(Log10)
SOFT_NPU_FUNCTION(Log2)
SOFT_NPU_FUNCTION(Sigmoid)
SOFT_NPU_FUNCTION(Sign)
SOFT_NPU_FUNCTION(Silu)
SOFT_NPU_FUNCTION(Sin)
SOFT_NPU_FUNCTION(Sinh)
SOFT_NPU_FUNCTION(Tan)
SOFT_NPU_FUNCTION(Tanh)
SOFT_NPU_ROUNDING(Ceil, kCeil)
SOFT_NPU_ROUNDING(Floor, kFloor)
SOFT_NPU_ROUNDING(Rint, kRint)
SOFT_NPU_ROUNDING(Round, kRint)
SOFT_NPU_ROUNDING(Trunc, kTrunc)
SOFT_NPU_FUNCTION_OF(SOFT_NPU_GELU_TEMPLATE, Gelu, Op::kGelu)
SOFT_NPU_FUNCTION_OF(SOFT_NPU_GELU_TEMPLATE, FasterGelu, Op::kFastGelu)
#undef SOFT_NPU_GELU_TEMPLATE
#undef SOFT_NPU_ROUNDING
#undef SOFT_NPU_FUNCTION
#undef SOFT_NPU_FUNCTION_OF

// Either source may be a scalar.
#define SOFT_NPU_OF_TWO(Name, op)                                                               \
  template <class T, bool isReuseSource = false, const auto& kMethod = DEFAULT_DIV_CONFIG,      \
            class A, class B>                                                                   \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, uint32_t count,            \
            SOFT_NPU_SITE) {                                                                    \
    using namespace softnpu;                                                                    \
    apply_library({#Name, site}, {Op::op},                                                      \
                  {operand(dst), tensor_or_scalar<T>(src0), tensor_or_scalar<T>(src1)}, count); \
  }                                                                                             \
  template <class T, bool isReuseSource = false, const auto& kMethod = DEFAULT_DIV_CONFIG,      \
            class A, class B>                                                                   \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1,                            \
            const LocalTensor<uint8_t>& /*work*/, uint32_t count, SOFT_NPU_SITE) {              \
    Name(dst, src0, src1, count, site);                                                         \
  }                                                                                             \
  template <class T, bool isReuseSource = false, const auto& kMethod = DEFAULT_DIV_CONFIG,      \
            class A, class B>                                                                   \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1,                            \
            const LocalTensor<uint8_t>& /*work*/ = {}, SOFT_NPU_SITE) {                         \
    Name(dst, src0, src1, dst.GetSize(), site);                                                 \
  }
SOFT_NPU_OF_TWO(Fmod, kFmod)
SOFT_NPU_OF_TWO(GeGLU, kGeGlu)
SOFT_NPU_OF_TWO(Power, kPower)
SOFT_NPU_OF_TWO(ReGlu, kReGlu)
SOFT_NPU_OF_TWO(Xor, kXor)
#undef SOFT_NPU_OF_TWO

SOFT_NPU_LIBRARY_TEMPLATE
void ClampMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LocalTensor<uint8_t>& /*work*/, softnpu::Exactly<T> limit, uint32_t count,
              SOFT_NPU_SITE) {
  using namespace softnpu;
  apply_library({"ClampMax", site}, {Op::kMin}, {operand(dst), operand(src), scalar(limit)}, count);
}
SOFT_NPU_LIBRARY_TEMPLATE
void ClampMin(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const LocalTensor<uint8_t>& /*work*/, softnpu::Exactly<T> limit, uint32_t count,
              SOFT_NPU_SITE) {
  using namespace softnpu;
  apply_library({"ClampMin", site}, {Op::kMax}, {operand(dst), operand(src), scalar(limit)}, count);
}
template <class T, class Low, class High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high,
           uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply_library({"Clamp", site}, {Op::kClamp},
                {operand(dst), operand(src), tensor_or_scalar<T>(low), tensor_or_scalar<T>(high)},
                count);
}

// src0 * src1 + src2
SOFT_NPU_LIBRARY_TEMPLATE
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         const LocalTensor<T>& src2, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply_library({"Fma", site}, {Op::kMulAdd},
                {operand(dst), operand(src0), operand(src1), operand(src2)}, count);
}

// A byte of the mask that is 0 takes src0, and any other src1. Either source may be a scalar.
struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
template <class T, class U, bool isReuseMask = true, class A, class B>
void SelectWithBytesMask(const LocalTensor<T>& dst, const A& src0, const B& src1,
                         const LocalTensor<U>& mask, const LocalTensor<uint8_t>& /*work*/,
                         const SelectWithBytesMaskShapeInfo& shape, SOFT_NPU_SITE) {
  using namespace softnpu;
  for (uint32_t row = 0; row < shape.firstAxis; ++row) {
    const auto in_row = [&](Operand of) {
      of.local.address = advanced(of.local.address, bytes_of<T>(row * shape.srcLastAxis));
      return of;
    };
    apply_library({"SelectWithBytesMask", site}, {Op::kSelect},
                  {in_row(operand(dst)), operand(mask[row * shape.maskLastAxis]),
                   in_row(tensor_or_scalar<T>(src1)), in_row(tensor_or_scalar<T>(src0))},
                  shape.srcLastAxis);
  }
}

// src0 * src1 * sigmoid(beta * src1)
SOFT_NPU_LIBRARY_TEMPLATE
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            float beta, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply_library({"SwiGLU", site}, {Op::kSwiGlu},
                {operand(dst), operand(src0), operand(src1), scalar(beta)}, count);
}
SOFT_NPU_LIBRARY_TEMPLATE
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            float beta, const LocalTensor<uint8_t>& /*work*/, uint32_t count, SOFT_NPU_SITE) {
  SwiGLU(dst, src0, src1, beta, count, site);
}
SOFT_NPU_LIBRARY_TEMPLATE
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
           softnpu::Exactly<T> beta, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply_library({"Swish", site}, {Op::kSwiGlu},
                {operand(dst), scalar(1.0f), operand(src), scalar(beta)}, count);
}
#undef SOFT_NPU_LIBRARY_TEMPLATE

}  // namespace AscendC
