// Cast.
#pragma once

#include "lanes.h"

namespace AscendC {

template <class To, class From>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode, uint32_t count,
          SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Cast", site}, {Op::kCast, round_of(mode)}, {operand(dst), operand(src)}, first(count));
}

template <class To, class From, bool isSetMask = true>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode,
          softnpu::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Cast", site}, {Op::kCast, round_of(mode)},
        {operand(dst, strides.dstBlkStride, strides.dstRepStride),
         operand(src, strides.srcBlkStride, strides.srcRepStride)},
        mask.times<isSetMask>(repeats));
}

template <class T, RoundMode kMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Truncate", site}, {Op::kWhole, round_of(kMode)}, {operand(dst), operand(src)},
        first(count));
}

// The factor of a cast from int32_t to half.
inline void SetDeqScale(half scale) {
  softnpu::settings().dequantisation_scale = static_cast<float>(scale);
}

}  // namespace AscendC
