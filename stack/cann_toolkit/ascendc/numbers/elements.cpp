#include "ascendc/numbers/elements.h"

#include <algorithm>
#include <cmath>

#include "ascendc/kernels/dense.h"
#include "common/minifloat_format.h"
#include "common/numbers.h"

namespace softnpu {
namespace {

using cann::bit_cast;

// A binary float, by its codes without the sign.
struct FloatFormat {
  int bits, mantissa_bits, bias;
  uint64_t largest, overflowed, nan;
};

FloatFormat format_of(aclDataType type) {
  if (type == ACL_FLOAT) return {32, 23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FC00000};
  if (type == ACL_FLOAT16) return {16, 10, 15, 0x7BFF, 0x7C00, 0x7E00};
  if (type == ACL_BF16) return {16, 7, 127, 0x7F7F, 0x7F80, 0x7FC0};
  const cann::MinifloatFormat small = cann::minifloat_format(type);
  if (type == ACL_FLOAT8_E5M2) return {8, small.mantissa_bits, small.bias, 0x7B, 0x7C, 0x7F};
  if (type == ACL_FLOAT8_E4M3FN) return {8, small.mantissa_bits, small.bias, 0x7E, 0x7F, 0x7F};
  return {4, small.mantissa_bits, small.bias, 7, 7, 0};
}

double power_of_two(int exponent) { return bit_cast<double>(uint64_t(1023 + exponent) << 52); }

double decode(uint64_t bits, const FloatFormat& format) {
  const uint64_t sign = uint64_t{1} << (format.bits - 1), code = bits & (sign - 1);
  const uint64_t unit = uint64_t{1} << format.mantissa_bits;
  const int field = code / unit;
  const double steps = code % unit + (field > 0 ? unit : 0);
  double magnitude = steps * power_of_two(std::max(field, 1) - format.bias - format.mantissa_bits);
  if (code > format.largest) {
    magnitude = code == format.overflowed && code != format.nan ? INFINITY : NAN;
  }
  return bits & sign ? -magnitude : magnitude;
}

uint64_t encode(double value, const FloatFormat& format, Round round, bool saturate) {
  if (std::isnan(value)) return saturate ? 0 : format.nan;
  const bool negative = std::signbit(value);
  const uint64_t sign = uint64_t{negative} << (format.bits - 1);
  if (std::isinf(value)) return sign | (saturate ? format.largest : format.overflowed);

  const int own_exponent = static_cast<int>(bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
  const int exponent = std::max(own_exponent, 1 - format.bias);
  const double steps = round_to_whole(std::ldexp(value, format.mantissa_bits - exponent), round);
  const uint64_t code = (uint64_t(exponent + format.bias - 1) << format.mantissa_bits) +
                        static_cast<uint64_t>(std::fabs(steps));
  if (code <= format.largest) return sign | code;
  const bool towards_zero = round == Round::kTrunc || round == Round::kOdd ||
                            round == (negative ? Round::kCeil : Round::kFloor);
  return sign | (saturate || towards_zero ? format.largest : format.overflowed);
}

// HiFloat8 has a single definition, in the Vector layer.
uint64_t cast_in_kernel(uint64_t bits, aclDataType from, aclDataType to, Overflow overflow) {
  uint64_t result = 0;
  const Elements operands[] = {{reinterpret_cast<uint8_t*>(&result), to},
                               {reinterpret_cast<uint8_t*>(&bits), from}};
  compute_dense({Op::kCast, Round::kAway, overflow}, operands, 2, 1);
  return result;
}

uint64_t encode_e8m0(double value, Round round) {
  const uint32_t bits = bit_cast<uint32_t>(static_cast<float>(std::fabs(value)));
  if (std::isnan(value)) return 0xFF;
  return std::min<uint32_t>((bits + (round == Round::kCeil ? 0x7FFFFF : 0)) >> 23, 0xFE);
}

}  // namespace

double round_to_whole(double value, Round round) {
  // clang-format off
  switch (round) {
    case Round::kFloor:  return std::floor(value);
    case Round::kCeil:   return std::ceil(value);
    case Round::kAway:
    case Round::kHybrid: return std::round(value);
    case Round::kTrunc:  return std::trunc(value);
    case Round::kOdd:    break;
    default:             return std::rint(value);
  }
  // clang-format on
  const double whole = std::trunc(value);
  return whole == value || std::fmod(whole, 2) != 0 ? whole : whole + std::copysign(1, value);
}

Integer integer_of(uint64_t bits, aclDataType type) {
  if (!is_signed_integer(type)) return bits;
  const int unused = 64 - width_of(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

double real_of(uint64_t bits, aclDataType type) {
  if (type == ACL_FLOAT) return bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == ACL_DOUBLE) return bit_cast<double>(bits);
  if (type == ACL_FLOAT8_E8M0) return bits == 0xFF ? NAN : power_of_two(int(bits) - 127);
  if (type == ACL_HIFLOAT8) {
    return real_of(cast_in_kernel(bits, type, ACL_FLOAT, Overflow::kUsual), ACL_FLOAT);
  }
  if (!is_integer(type)) return decode(bits, format_of(type));
  const Integer value = integer_of(bits, type);
  uint64_t magnitude = value < 0 ? -value : value;
  constexpr uint64_t kLowBits = (1 << 11) - 1;
  if (magnitude >> 53 && magnitude & kLowBits) magnitude = (magnitude & ~kLowBits) | (kLowBits + 1);
  return value < 0 ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

uint64_t bits_of_integer(Integer value, aclDataType type, Overflow overflow) {
  const Integer span = Integer{1} << width_of(type);
  const Integer least = is_signed_integer(type) ? -span / 2 : 0;
  if (overflow != Overflow::kWrap) value = std::clamp(value, least, least + span - 1);
  return static_cast<uint64_t>(value & (span - 1));
}

uint64_t bits_of_real(double value, aclDataType type, Round round, Overflow overflow) {
  const bool saturate = overflow == Overflow::kSaturate;
  if (type == ACL_FLOAT && round <= Round::kRint) {
    return bit_cast<uint32_t>(static_cast<float>(value));
  }
  if (type == ACL_DOUBLE) return bit_cast<uint64_t>(value);
  if (type == ACL_FLOAT8_E8M0) return encode_e8m0(value, round);
  if (type == ACL_HIFLOAT8) {
    return cast_in_kernel(bits_of_real(value, ACL_FLOAT), ACL_FLOAT, type, overflow);
  }
  if (!is_integer(type)) {
    return encode(value, format_of(type), round, saturate && type != ACL_FLOAT);
  }
  if (std::isnan(value)) return 0;
  // There is no remainder to keep of a value so large, so it saturates in any case.
  if (std::fabs(value) > 0x1p64) overflow = Overflow::kSaturate;
  const double whole = round_to_whole(std::clamp(value, -0x1p65, 0x1p65), round);
  const bool small = std::fabs(whole) < 0x1p63;
  return bits_of_integer(small ? static_cast<int64_t>(whole) : static_cast<Integer>(whole), type,
                         overflow);
}

uint64_t cast_scalar(uint64_t bits, aclDataType from, aclDataType to, Round round,
                     Overflow overflow) {
  if (is_integer(from) && is_integer(to)) {
    return bits_of_integer(integer_of(bits, from), to, overflow);
  }
  if (is_integer(from)) overflow = Overflow::kSaturate;
  double value = real_of(bits, from);
  if (from == to && round != Round::kNone) value = round_to_whole(value, round);
  return bits_of_real(value, to, round, overflow);
}

}  // namespace softnpu
