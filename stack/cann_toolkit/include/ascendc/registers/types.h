// Ascend 950's registers, and the options of their calls.
#pragma once

#include "../api/compare.h"
#include "../api/precision.h"
#include "../api/reductions.h"
#include "../engine/registers.h"

namespace AscendC {

namespace Reg {

// In the place of an element type, this means that of the registers.
struct DefaultType {};

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class T, const RegTrait& kTrait = RegTraitNumOne>
struct RegTensor {
  using ActualT = T;
  static constexpr RegTrait trait = kTrait;
  static constexpr int REG_NUM = kTrait.REG_NUM;

  // Kernels cast a register to one of another type, so all have the same layout.
  struct Bytes {
    alignas(8) uint8_t bytes[softnpu::kRepeatBytes] = {};
  } reg[REG_NUM];
};

struct MaskReg : softnpu::Predicate {};

struct AddrReg {
  int64_t bytes = 0;
};

// A card keeps part of a block in these. Here every store is made at once.
struct UnalignReg {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class PairReduce { SUM };
using AscendC::ReduceType;

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};
struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};
struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo = ExpAlgo::INTRINSIC;
};
using LnSpecificMode = ExpSpecificMode;
using LogSpecificMode = ExpSpecificMode;

}  // namespace Reg

namespace MicroAPI = Reg;

template <auto kFunction, class... Arguments>
void VF_CALL(Arguments&&... arguments) {
  kFunction(arguments...);
}

// AR counts the bytes that StoreUnAlign has appended after Squeeze.
enum class SpecialPurposeReg { AR };

namespace Reg {

template <SpecialPurposeReg kRegister>
int64_t GetSpr() {
  return softnpu::settings().appended_bytes;
}
template <SpecialPurposeReg kRegister>
void ClearSpr() {
  softnpu::settings().appended_bytes = 0;
}

}  // namespace Reg

using Reg::ClearSpr;
using Reg::GetSpr;

}  // namespace AscendC

namespace softnpu {

template <class T, const AscendC::Reg::RegTrait& kTrait>
Register view(const AscendC::Reg::RegTensor<T, kTrait>& tensor) {
  static_assert(kTrait.REG_NUM == 1 || sizeof(T) == 8, "RegTraitNumTwo is for elements of 64 bits");
  return {const_cast<uint8_t*>(tensor.reg[0].bytes), kTypeOf<T>, kTrait.REG_NUM == 2};
}

// A scalar, as an element of the register type R.
template <class R, class S>
Register scalar_for(const S& value) {
  using T = typename R::ActualT;
  return {nullptr, kTypeOf<T>, false, to_bits(static_cast<T>(value))};
}

template <class R>
using IfRegister = typename R::ActualT;

// A call's mode is a MaskMergeMode, or a pointer to a struct that has one.
constexpr bool merges(AscendC::Reg::MaskMergeMode mode) {
  return mode == AscendC::Reg::MaskMergeMode::MERGING;
}
template <class Mode>
constexpr bool merges(const Mode* mode) {
  return merges(mode->mrgMode);
}

inline constexpr Predicate kAllLanes{{~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}}};

}  // namespace softnpu
