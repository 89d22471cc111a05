// Ascend C's own names for what <type_traits>, <limits> and <tuple> have.
#pragma once

#include <limits>
#include <tuple>

#include "numbers.h"

namespace AscendC {

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};
template <bool kFirst, class A, class B>
struct Conditional : std::conditional<kFirst, A, B> {};
template <class T>
using PrimT = T;

template <class T, class... Supported>
constexpr bool SupportType() {
  return (std::is_same_v<T, Supported> || ...);
}
template <class T, int... kBytes>
constexpr bool SupportBytes() {
  return ((sizeof(T) == kBytes) || ...);
}

namespace Std {

using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::decay, std::decay_t, std::remove_const, std::remove_const_t;
using std::declval, std::forward, std::index_sequence, std::make_index_sequence, std::move;
using std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v;
using std::is_integral, std::is_integral_v, std::is_same, std::is_same_v, std::tuple_size_v;
using std::is_pointer, std::is_pointer_v, std::is_signed, std::is_unsigned, std::is_unsigned_v;
using std::remove_cv, std::remove_cv_t, std::remove_reference, std::remove_reference_t;

template <class T>
struct is_floating_point : std::bool_constant<SupportType<T, float, double, half, bfloat16_t>()> {};
template <class T>
inline constexpr bool is_floating_point_v = is_floating_point<T>::value;
template <class T, class... Choices>
struct is_one_of : std::bool_constant<SupportType<T, Choices...>()> {};
template <class T, class... Choices>
inline constexpr bool is_one_of_v = is_one_of<T, Choices...>::value;
template <size_t kValue>
using Int = std::integral_constant<size_t, kValue>;

template <class A, class B>
constexpr A min(A a, B b) {
  return a < b ? a : static_cast<A>(b);
}
template <class A, class B>
constexpr A max(A a, B b) {
  return a > b ? a : static_cast<A>(b);
}
template <class A, class B>
constexpr auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}
template <class A, class B>
constexpr auto ceil_align(A a, B b) {
  return ceil_div(a, b) * b;
}

}  // namespace Std

template <class T>
struct NumericLimits {
  static constexpr T Max() { return pick(65504.0f, 0x1.FEp127f, Wide::max()); }
  static constexpr T Lowest() { return pick(-65504.0f, -0x1.FEp127f, Wide::lowest()); }
  static constexpr T Min() { return pick(0x1p-14f, 0x1p-126f, Wide::min()); }
  static constexpr T DeNormMin() { return pick(0x1p-24f, 0x1p-133f, Wide::denorm_min()); }
  static constexpr T Infinity() { return static_cast<T>(Wide::infinity()); }
  static constexpr T NegativeInfinity() { return static_cast<T>(-Wide::infinity()); }
  static constexpr T QuietNaN() { return static_cast<T>(Wide::quiet_NaN()); }
  static constexpr T SignalingNaN() { return static_cast<T>(Wide::signaling_NaN()); }

  // Ascend 950 can fill a tensor with each.
#define SOFT_NPU_FILL(Name)                                            \
  template <class Tensor>                                              \
  static void Name(const Tensor& dst, uint32_t count, SOFT_NPU_SITE) { \
    Duplicate(dst, Name(), count, site);                               \
  }
  SOFT_NPU_FILL(Max)
  SOFT_NPU_FILL(Lowest)
  SOFT_NPU_FILL(Min)
  SOFT_NPU_FILL(Infinity)
  SOFT_NPU_FILL(NegativeInfinity)
  SOFT_NPU_FILL(QuietNaN)
#undef SOFT_NPU_FILL

 private:
  using Number = std::conditional_t<SupportType<T, half, bfloat16_t>(), float, T>;
  using Wide = std::numeric_limits<Number>;

  static constexpr T pick(float of_half, float of_bfloat16, Number otherwise) {
    if constexpr (std::is_same_v<T, half>) return static_cast<T>(of_half);
    if constexpr (std::is_same_v<T, bfloat16_t>) return static_cast<T>(of_bfloat16);
    return static_cast<T>(otherwise);
  }
};

}  // namespace AscendC
