// How a vector call is told which elements to work on: a count, or a mask, repeats and strides.
#pragma once

#include "../engine/vector.h"
#include "tensors.h"

namespace AscendC {

struct UnaryRepeatParams {
  UnaryRepeatParams() {}
  UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat,
                    bool half_block = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat),
        halfBlock(half_block) {}

  uint32_t blockNumber = 8;
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() {}
  BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,
                     uint8_t src0_repeat, uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}

  uint32_t blockNumber = 8;
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { softnpu::settings().mask_counts = true; }
inline void SetMaskNorm() { softnpu::settings().mask_counts = false; }
inline void ResetMask() { softnpu::settings().mask = softnpu::Settings().mask; }

template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  softnpu::settings().mask = {softnpu::Lanes::kLength, static_cast<uint64_t>(length)};
}
template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  softnpu::settings().mask = {softnpu::Lanes::kBits, low, high};
}

struct AscendCUtils {
  template <class T>
  static void SetMask(int32_t length) {
    SetVectorMask<T>(length);
  }
  template <class T>
  static void SetMask(uint64_t high, uint64_t low) {
    SetVectorMask<T>(high, low);
  }
  static constexpr int32_t GetC0Size() { return softnpu::kBlockBytes; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) { return GetC0Size() / element_bytes; }
  static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * 8; }
  static void ResetMask() { AscendC::ResetMask(); }
  static void SetOverflow(uint64_t overflows) {
    constexpr uint64_t kBit = uint64_t{1} << softnpu::kFloatsOverflowBit;
    uint64_t& control = softnpu::settings().control;
    control = overflows ? control | kBit : control & ~kBit;
  }
};

}  // namespace AscendC

namespace softnpu {

// Either form of a mask: a length, or two words of bits.
class Mask {
 public:
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
  Mask(T length) : lanes_{Lanes::kLength, static_cast<uint64_t>(length)} {}
  // An array of one word will do for elements of 32 bits.
  template <size_t kWords>
  Mask(const uint64_t (&words)[kWords])
      : lanes_{Lanes::kBits, words[0], kWords > 1 ? words[kWords > 1] : 0} {}
  template <class T, class = std::enable_if_t<std::is_same_v<std::remove_const_t<T>, uint64_t>>>
  Mask(T* const& words) : lanes_{Lanes::kBits, words[0], words[1]} {}

  template <bool kSetsMask = true>
  Lanes times(int64_t repeats) const {
    return {kSetsMask ? lanes_.kind : Lanes::kKept, lanes_.low, lanes_.high, repeats};
  }

 private:
  Lanes lanes_;
};

inline Lanes first(int64_t count) { return {Lanes::kCount, static_cast<uint64_t>(count)}; }

// With isSetMask off, a call ignores its count, and obeys the mask register.
template <bool kSetsMask>
Lanes first_or_kept(int64_t count) {
  return kSetsMask ? first(count) : Lanes{Lanes::kKept, 0, 0, 1};
}

template <class T>
Operand operand(const AscendC::LocalTensor<T>& tensor, uint32_t block_stride = 1,
                uint32_t repeat_stride = 8) {
  return {tensor.place(), kTypeOf<T>, block_stride, repeat_stride};
}

template <class T>
Operand scalar(const T& value) {
  return {{}, kTypeOf<T>, 1, 8, true, to_bits(value)};
}

// For an argument that may be either.
template <class T, class U>
Operand tensor_or_scalar(const AscendC::LocalTensor<U>& tensor, uint32_t block_stride = 1,
                         uint32_t repeat_stride = 8) {
  return operand(tensor, block_stride, repeat_stride);
}
template <class T, class U, class = std::enable_if_t<kIsNumber<U>>>
Operand tensor_or_scalar(const U& value, uint32_t = 1, uint32_t = 8) {
  return scalar(static_cast<T>(value));
}

// A tensor of any type, seen as one bit for each lane.
template <class T>
Operand bits(const AscendC::LocalTensor<T>& tensor, bool advances = true) {
  return {tensor.place(), ACL_UINT1, 1, advances};
}

}  // namespace softnpu
