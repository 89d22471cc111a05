#include "op_host/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "opdev/tensor.h"

namespace softnpu::host {
namespace {

// float16 or bfloat16.
template <int kMantissaBits>
struct ShortFloat {
  static constexpr int kInfinity = 0x7fff >> kMantissaBits << kMantissaBits;
  static constexpr int kLeastExponent = 2 - (1 << (14 - kMantissaBits));

  ShortFloat() = default;
  // Rounds to even. A mantissa that rounds up to the next power of two carries into the exponent.
  explicit ShortFloat(long double value) : bits(std::signbit(value) ? 0x8000 : 0) {
    if (!std::isfinite(value)) {
      bits |= std::isnan(value) ? 0x7fff : kInfinity;
      return;
    }
    const int exponent = value == 0 ? kLeastExponent : std::max(std::ilogb(value), kLeastExponent);
    const int mantissa = std::lrint(std::scalbn(std::abs(value), kMantissaBits - exponent));
    bits |= std::min(((exponent - kLeastExponent) << kMantissaBits) + mantissa, kInfinity);
  }

  explicit operator long double() const {
    const int magnitude = bits & 0x7fff;
    const int steps = std::max((magnitude >> kMantissaBits) - 1, 0);
    long double value =
        std::scalbn(magnitude - (steps << kMantissaBits), steps + kLeastExponent - kMantissaBits);
    if (magnitude >= kInfinity) value = magnitude == kInfinity ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
  }

  uint16_t bits;
};

template <class F>
auto with_type(ge::DataType type, const std::string& name, F function) {
  // clang-format off
  switch (type) {
    case ge::DT_BOOL:    return function(bool());
    case ge::DT_INT8:    return function(int8_t());
    case ge::DT_INT16:   return function(int16_t());
    case ge::DT_INT32:   return function(int32_t());
    case ge::DT_INT64:   return function(int64_t());
    case ge::DT_UINT8:   return function(uint8_t());
    case ge::DT_UINT16:  return function(uint16_t());
    case ge::DT_UINT32:  return function(uint32_t());
    case ge::DT_UINT64:  return function(uint64_t());
    case ge::DT_FLOAT16: return function(ShortFloat<10>());
    case ge::DT_BF16:    return function(ShortFloat<7>());
    case ge::DT_FLOAT:   return function(float());
    case ge::DT_DOUBLE:  return function(double());
    default: break;
  }
  // clang-format on
  cann::fail(cann::kInvalid, name, " is given by value, which cannot be done for ",
             cann::TypeName{type});
}

}  // namespace

long double read_number(const void* address, ge::DataType type, const std::string& name) {
  return with_type(type, name, [&](auto value) {
    std::memcpy(&value, address, sizeof value);
    return static_cast<long double>(value);
  });
}

gert::ContinuousVector write_numbers(const std::vector<long double>& numbers, ge::DataType type,
                                     const std::string& name) {
  return with_type(type, name, [&](auto zero) {
    using T = decltype(zero);
    std::vector<char> bytes(numbers.size() * sizeof(T));
    for (size_t i = 0; i < numbers.size(); ++i) {
      if constexpr (std::is_integral_v<T>) {
        const bool fits = numbers[i] >= std::numeric_limits<T>::min() &&
                          numbers[i] <= std::numeric_limits<T>::max() &&
                          numbers[i] == std::trunc(numbers[i]);
        cann::require(fits, cann::kInvalid, name, " has the value ", numbers[i], ", which ",
                      cann::TypeName{type}, " cannot hold");
      }
      const T value = static_cast<T>(numbers[i]);
      std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
    }
    return gert::ContinuousVector(bytes.data(), bytes.size(), 1);
  });
}

}  // namespace softnpu::host
