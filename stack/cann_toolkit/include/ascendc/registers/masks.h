// Making and combining masks.
#pragma once

#include "types.h"

namespace softnpu {

// The mask whose bit i is bit_at(i).
template <class F>
AscendC::Reg::MaskReg mask_of(F bit_at) {
  AscendC::Reg::MaskReg mask;
  for (int bit = 0; bit < kRepeatBytes; ++bit) mask.set(bit, bit_at(bit));
  return mask;
}

}  // namespace softnpu

namespace AscendC::Reg {

// clang-format off
enum class MaskPattern {
  ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15,
};
// clang-format on

template <class T, MaskPattern kPattern = MaskPattern::ALL, const RegTrait& kTrait = RegTraitNumOne>
MaskReg CreateMask() {
  constexpr int kStep = sizeof(T) / kTrait.REG_NUM, kAll = softnpu::kRepeatBytes / kStep;
  constexpr int kCounts[] = {kAll, 1,   2,    3,    4,        8,        16, 32,
                             64,   128, kAll, kAll, kAll / 2, kAll / 4, 0,  0};
  constexpr int kEvery = kPattern == MaskPattern::M3 ? 3 : kPattern == MaskPattern::M4 ? 4 : 1;
  return {softnpu::first_lanes(kCounts[static_cast<int>(kPattern)], kStep, kEvery)};
}

template <class T, const RegTrait& kTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& left) {
  constexpr uint32_t kStep = sizeof(T) / kTrait.REG_NUM, kAll = softnpu::kRepeatBytes / kStep;
  const uint32_t taken = left < kAll ? left : kAll;
  left -= taken;
  return {softnpu::first_lanes(taken, kStep)};
}

// From the mask that SetVectorMask set.
template <class T>
MaskReg MoveMask() {
  const softnpu::Lanes set = softnpu::settings().mask;
  return softnpu::mask_of([&](unsigned bit) {
    const unsigned lane = bit / sizeof(T);
    if (set.kind == softnpu::Lanes::kLength) return lane < set.low;
    return ((lane < 64 ? set.low : set.high) >> lane % 64 & 1) != 0;
  });
}

// From the bits of a register: part `kPart` of them, with one for each lane.
template <class T = DefaultType, int16_t kPart, class R>
void MaskGenWithRegTensor(MaskReg& dst, const R& src) {
  constexpr int kSize = sizeof(typename R::ActualT);
  dst = softnpu::mask_of([&](int bit) {
    const int place = (kPart * softnpu::kRepeatBytes + bit) / kSize;
    return src.reg[0].bytes[place / 8] >> place % 8 & 1;
  });
}

#define SOFT_NPU_MASK_LOGIC(Name, formula)                                                        \
  inline void Name(MaskReg& dst, const MaskReg& src0, const MaskReg& src1, const MaskReg& mask) { \
    for (int i = 0; i < 4; ++i) {                                                                 \
      const uint64_t a = src0.words[i], b = src1.words[i], on = mask.words[i];                    \
      dst.words[i] = formula;                                                                     \
    }                                                                                             \
  }
SOFT_NPU_MASK_LOGIC(And, (a & b & on))
SOFT_NPU_MASK_LOGIC(Or, ((a | b) & on))
SOFT_NPU_MASK_LOGIC(Xor, ((a ^ b) & on))
SOFT_NPU_MASK_LOGIC(Select, ((a & on) | (b & ~on)))
#undef SOFT_NPU_MASK_LOGIC

inline void Not(MaskReg& dst, const MaskReg& src, const MaskReg& mask) {
  Xor(dst, src, mask, mask);
}
inline void Move(MaskReg& dst, const MaskReg& src, const MaskReg& mask) {
  And(dst, src, src, mask);
}
inline void Move(MaskReg& dst, const MaskReg& src) { dst = src; }

template <HighLowPart kPart = HighLowPart::LOWEST>
void Pack(MaskReg& dst, const MaskReg& src) {
  constexpr int kHalf = kPart == HighLowPart::HIGHEST;
  dst = softnpu::mask_of([&](int bit) { return bit / 128 == kHalf && src[bit % 128 * 2]; });
}
template <HighLowPart kPart = HighLowPart::LOWEST>
void UnPack(MaskReg& dst, const MaskReg& src) {
  constexpr int kFirst = kPart == HighLowPart::HIGHEST ? 128 : 0;
  dst = softnpu::mask_of([&](int bit) { return bit % 2 == 0 && src[kFirst + bit / 2]; });
}

template <class T>
void Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1) {
  const auto bit_at = [&](unsigned bit) {
    const unsigned lane = bit / sizeof(T);
    return (lane % 2 ? src1 : src0)[lane / 2 * sizeof(T) + bit % sizeof(T)];
  };
  dst0 = softnpu::mask_of(bit_at);
  dst1 = softnpu::mask_of([&](int bit) { return bit_at(256 + bit); });
}
template <class T>
void DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1) {
  const auto every_other = [&](unsigned odd) {
    return softnpu::mask_of([&](unsigned bit) {
      const unsigned place = (bit / sizeof(T) * 2 + odd) * sizeof(T) + bit % sizeof(T);
      return (place < 256 ? src0 : src1)[place % 256];
    });
  };
  dst0 = every_other(0);
  dst1 = every_other(1);
}

// The older names.
#define SOFT_NPU_OLD_NAME(Old, Name) \
  template <class... Masks>          \
  void Old(Masks&&... masks) {       \
    Name(masks...);                  \
  }
SOFT_NPU_OLD_NAME(MaskAnd, And)
SOFT_NPU_OLD_NAME(MaskOr, Or)
SOFT_NPU_OLD_NAME(MaskXor, Xor)
SOFT_NPU_OLD_NAME(MaskNot, Not)
SOFT_NPU_OLD_NAME(MaskSel, Select)
SOFT_NPU_OLD_NAME(MaskMov, Move)
#undef SOFT_NPU_OLD_NAME

template <HighLowPart kPart = HighLowPart::LOWEST>
void MaskPack(MaskReg& dst, const MaskReg& src) {
  Pack<kPart>(dst, src);
}
template <HighLowPart kPart = HighLowPart::LOWEST>
void MaskUnPack(MaskReg& dst, const MaskReg& src) {
  UnPack<kPart>(dst, src);
}
template <class T>
void MaskInterleave(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1) {
  Interleave<T>(dst0, dst1, src0, src1);
}
template <class T>
void MaskDeInterleave(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1) {
  DeInterleave<T>(dst0, dst1, src0, src1);
}

}  // namespace AscendC::Reg
