// HiFloat8, whose mantissa is longest near 1. docs/number-formats.md defines it.
#pragma once

#include "simd/packing.h"

namespace cann::CANN_ISA {

enum Saturation : bool { kOverflowToInfinity = false, kSaturate = true };

// The couples (see packing.h) of {even, odd} elements; ties go away from zero. A NaN must be quiet,
// as any result of arithmetic is.
template <Saturation kSaturation = kSaturate>
CANN_INLINE VecU encode_hifloat8(Pair values) {
  // This rounding never looks below the upper half of a float, so both vectors fit in one.
  using Words = Vector<int16_t, 2 * kLanes>;
  const auto upper = (Words)(bits_of(values.first) >> 16 | (bits_of(values.second) & 0xFFFF0000u));
  const Words zero{}, magnitude = upper & 0x7FFF;
  const auto distance_from_one = [](Words bits) CANN_INLINE_LAMBDA {
    const Words exponent = (bits >> 7) - 127;
    return exponent < 0 ? -exponent : exponent;
  };

  // 32768, or the 49152 whose code means infinity; and 2^-22.
  const Words top = zero + int16_t{kSaturation ? 0x4700 : 0x4740}, least = zero + 0x3480;
  Words bits = magnitude < top ? magnitude : top;
  bits = bits > least ? bits : least;
  Words distance = distance_from_one(bits);
  bits += distance > 15  ? zero + 64
          : distance > 7 ? zero + 32
          : distance > 3 ? zero + 16
                         : zero + 8;

  distance = distance_from_one(bits);
  const Words fields = distance << 7 | (bits & 0x7F);
  const Words below_one = bits < 0x3F80;
  const Words far = distance > 7   ? (fields >> 6) + 0x50
                    : distance > 3 ? (fields >> 5) + 0x30
                                   : (fields >> 4) + 0x10;
  Words code = distance > 1 ? far + (below_one & 0x10) : (fields >> 4) + 8 + (below_one & 8);
  code = (distance > 15 ? 23 - distance : code) | (upper >> 8 & 0x80);
  code = magnitude < 0x3400 ? zero : code;  // Below 2^-23.
  code = magnitude > 0x7F80 ? zero + int16_t{kSaturation ? 0 : 0x80} : code;
  return ((VecU)code | (VecU)code >> 8) & 0xFFFF;
}

CANN_INLINE VecF decode_hifloat8(VecU codes) {
  const VecI code = (VecI)codes & 0x7F;
  // The distance of the exponent from 0, above three bits of mantissa.
  const VecI fields = code >= 0x60   ? ((code & 15) << 2) + 64
                      : code >= 0x40 ? ((code & 15) << 1) + 32
                      : code >= 0x20 ? (code & 15) + 16
                      : code >= 0x10 ? (code & 7) + 8
                                     : code & 7;
  const VecI below_one = code >= 0x20 ? (code & 0x10) != 0 : code >= 0x18;
  const VecI exponent = code < 8 ? code - 23 : below_one ? -(fields >> 3) : fields >> 3;
  const VecI number = (exponent + 127) << 23 | (code < 8 ? VecI{} : (fields & 7) << 20);
  const VecF magnitude = code == 0x6F ? splat(kInfinity) : code == 0 ? VecF{} : (VecF)number;
  return codes == 0x80 ? splat(kNaN) : from_bits(bits_of(magnitude) | (codes & 0x80) << 24);
}

}  // namespace cann::CANN_ISA
