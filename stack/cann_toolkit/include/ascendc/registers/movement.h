// Filling registers, and moving lanes among them. R is a register's type, and S a scalar's.
#pragma once

#include "types.h"

namespace AscendC::Reg {

template <class T = DefaultType, auto kMode = MaskMergeMode::ZEROING, class S, class R,
          class = std::enable_if_t<!std::is_same_v<S, R>>>
void Duplicate(R& dst, S value, const MaskReg& mask) {
  using namespace softnpu;
  apply_registers({Op::kCopy}, {view(dst), scalar_for<R>(value)}, mask, merges(kMode));
}
template <class T = DefaultType, class S, class R, class = softnpu::IfRegister<R>>
void Duplicate(R& dst, S value) {
  Duplicate(dst, value, MaskReg{softnpu::kAllLanes});
}
// From the first lane of a register, or from its last.
template <class T = DefaultType, HighLowPart kEnd = HighLowPart::LOWEST,
          MaskMergeMode kMode = MaskMergeMode::ZEROING, class R>
void Duplicate(R& dst, const R& src, const MaskReg& mask) {
  constexpr int kPart = sizeof(typename R::ActualT) / R::REG_NUM;
  constexpr int kFirst = kEnd == HighLowPart::LOWEST ? 0 : softnpu::kRepeatBytes - kPart;
  typename R::ActualT value;
  for (int i = 0; i < R::REG_NUM; ++i) {
    __builtin_memcpy(reinterpret_cast<char*>(&value) + i * kPart, src.reg[i].bytes + kFirst, kPart);
  }
  Duplicate<T, kMode>(dst, value, mask);
}

#define SOFT_NPU_MOVE(Name)                                                               \
  template <class T = DefaultType, MaskMergeMode kMode = MaskMergeMode::MERGING, class R, \
            class = softnpu::IfRegister<R>>                                               \
  void Name(R& dst, const R& src, const MaskReg& mask = {softnpu::kAllLanes}) {           \
    using namespace softnpu;                                                              \
    apply_registers({Op::kCopy}, {view(dst), view(src)}, mask, merges(kMode));            \
  }
SOFT_NPU_MOVE(Move)
SOFT_NPU_MOVE(Copy)
#undef SOFT_NPU_MOVE

template <class T = DefaultType, IndexOrder kOrder = IndexOrder::INCREASE_ORDER, class S, class R>
void Arange(R& dst, S first) {
  using namespace softnpu;
  count_in_register(view(dst), scalar_for<R>(first).scalar, kOrder == IndexOrder::DECREASE_ORDER);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart kPart = HighLowPart::LOWEST,
          class R, class Source, class = softnpu::IfRegister<R>>
void Pack(R& dst, const Source& src) {
  softnpu::pack_register(softnpu::view(dst), softnpu::view(src), kPart == HighLowPart::HIGHEST);
}
template <class T = DefaultType, class U = DefaultType, HighLowPart kPart = HighLowPart::LOWEST,
          class R, class Source, class = softnpu::IfRegister<R>>
void UnPack(R& dst, const Source& src) {
  softnpu::unpack_register(softnpu::view(dst), softnpu::view(src), kPart == HighLowPart::HIGHEST);
}

template <class T = DefaultType, class R, class = softnpu::IfRegister<R>>
void Interleave(R& dst0, R& dst1, const R& src0, const R& src1) {
  using namespace softnpu;
  interleave_registers(view(dst0), view(dst1), view(src0), view(src1), false);
}
template <class T = DefaultType, class R, class = softnpu::IfRegister<R>>
void DeInterleave(R& dst0, R& dst1, const R& src0, const R& src1) {
  using namespace softnpu;
  interleave_registers(view(dst0), view(dst1), view(src0), view(src1), true);
}

template <class T = DefaultType, class U = DefaultType, class R, class Indices,
          class = softnpu::IfRegister<R>>
void Gather(R& dst, const R& src, const Indices& indices) {
  softnpu::permute_register(softnpu::view(dst), softnpu::view(src), softnpu::view(indices));
}

#define SOFT_NPU_SQUEEZE(Name)                                                                   \
  template <class T = DefaultType, GatherMaskMode kMode = GatherMaskMode::NO_STORE_REG, class R> \
  void Name(R& dst, const R& src, const MaskReg& mask) {                                         \
    const int bytes = softnpu::squeeze_register(softnpu::view(dst), softnpu::view(src), mask);   \
    if (kMode == GatherMaskMode::STORE_REG) softnpu::settings().squeezed_bytes = bytes;          \
  }
SOFT_NPU_SQUEEZE(Squeeze)
SOFT_NPU_SQUEEZE(GatherMask)
#undef SOFT_NPU_SQUEEZE

template <class T = DefaultType, class R>
void Unsqueeze(R& dst, const MaskReg& mask) {
  softnpu::count_lanes_before(softnpu::view(dst), mask);
}

}  // namespace AscendC::Reg
