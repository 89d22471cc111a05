// A tiling key that holds a kernel's template arguments.
//
// ASCENDC_TPL_ARGS_DECL lists the parameters, which take the key's bits from bit 0 on. The host
// packs values into a key. The kernel is built for one key, and unpacks it as it compiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace softnpu::tpl {

// Lists mix integers of any type, enumerators and bools.
struct Number {
  constexpr Number() = default;
  template <class T>
  constexpr Number(T number) : value(static_cast<int64_t>(number)) {}
  int64_t value = 0;
};

using Numbers = std::initializer_list<Number>;
enum Listing { kRanges, kList, kRangesThenList };

inline constexpr uint64_t kInvalidKey = ~uint64_t{0};
inline constexpr int64_t kAbsent = INT64_MIN;

// Some values, in order. Unless `listing` is kList, the first number counts the inclusive ranges
// that follow it.
class Values {
 public:
  constexpr Values(Listing listing, Numbers numbers) {
    const Number* next = numbers.begin();
    const int64_t ranges = listing == kList ? 0 : (next++)->value;
    for (int64_t i = 0; i < ranges; ++i, next += 2)
      runs_[count_++] = {next[0].value, next[1].value};
    for (; next != numbers.end(); ++next) runs_[count_++] = {next->value, next->value};
  }

  constexpr int64_t index_of(int64_t value) const {
    int64_t skipped = 0;
    for (size_t i = 0; i < count_; skipped += runs_[i++].length()) {
      if (value >= runs_[i].first && value <= runs_[i].last)
        return skipped + value - runs_[i].first;
    }
    return kAbsent;
  }

  constexpr int64_t at(int64_t index) const {
    for (size_t i = 0; i < count_; index -= runs_[i++].length()) {
      if (index < runs_[i].length()) return runs_[i].first + index;
    }
    return kAbsent;
  }

 private:
  struct Run {
    constexpr int64_t length() const { return last - first + 1; }
    int64_t first = 0, last = 0;
  };
  static constexpr size_t kMostRuns = 128;

  Run runs_[kMostRuns] = {};
  size_t count_ = 0;
};

struct Parameter {
  const char* name;
  int bits;
  bool holds_index;  // The key has the value's place in `values`, and not the value.
  Values values;
};

// kInvalidKey if a value is not declared, or does not fit its bits.
template <size_t N>
constexpr uint64_t pack(const Parameter (&parameters)[N], Numbers arguments) {
  if (arguments.size() != N) return kInvalidKey;
  uint64_t key = 0;
  int shift = 0;
  for (size_t i = 0; i < N; shift += parameters[i++].bits) {
    const int64_t value = arguments.begin()[i].value;
    const int64_t index = parameters[i].values.index_of(value);
    const uint64_t field = parameters[i].holds_index ? index : value;
    if (index == kAbsent || field >> (parameters[i].bits - 1) > 1) return kInvalidKey;
    key |= field << shift;
  }
  return key;
}

template <size_t N>
constexpr int64_t unpack(const Parameter (&parameters)[N], uint64_t key, size_t index) {
  if (index >= N) return kAbsent;
  for (size_t i = 0; i < index; ++i) key >>= parameters[i].bits;
  const int64_t field = key & (kInvalidKey >> (64 - parameters[index].bits));
  return parameters[index].holds_index ? parameters[index].values.at(field) : field;
}

// Whether the key gives the parameter of that name one of `values`.
template <size_t N>
constexpr bool selects(const Parameter (&parameters)[N], uint64_t key, const char* name,
                       const Values& values) {
  for (size_t i = 0; i < N; ++i) {
    if (__builtin_strcmp(parameters[i].name, name) != 0) continue;
    return values.index_of(unpack(parameters, key, i)) != kAbsent;
  }
  return true;
}

constexpr size_t count_true(std::initializer_list<bool> conditions) {
  size_t count = 0;
  for (bool condition : conditions) count += condition;
  return count;
}
constexpr bool all(std::initializer_list<bool> conditions) {
  return count_true(conditions) == conditions.size();
}

}  // namespace softnpu::tpl

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE ::softnpu::tpl::kRanges
#define ASCENDC_TPL_UI_LIST ::softnpu::tpl::kList
#define ASCENDC_TPL_UI_MIX ::softnpu::tpl::kRangesThenList

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

// These say which tensor a type belongs to, among the types themselves. No type has such a value.
#define ASCENDC_TPL_INPUT(index) (-1 - (index))
#define ASCENDC_TPL_OUTPUT(index) (-1 - (index))

// clang-format off
enum {
  C_DT_FLOAT = 0, C_DT_FLOAT16 = 1, C_DT_INT8 = 2, C_DT_INT32 = 3, C_DT_UINT8 = 4, C_DT_INT16 = 6,
  C_DT_UINT16 = 7, C_DT_UINT32 = 8, C_DT_INT64 = 9, C_DT_UINT64 = 10, C_DT_DOUBLE = 11,
  C_DT_BOOL = 12, C_DT_COMPLEX64 = 16, C_DT_BF16 = 27, C_DT_INT4 = 29, C_DT_COMPLEX32 = 33,
  C_DT_HIFLOAT8 = 34, C_DT_FLOAT8_E5M2 = 35, C_DT_FLOAT8_E4M3FN = 36, C_DT_FLOAT8_E8M0 = 37,
  C_DT_FLOAT4_E2M1 = 40, C_DT_FLOAT4_E1M2 = 41,
};
enum {
  C_FORMAT_NCHW = 0, C_FORMAT_NHWC = 1, C_FORMAT_ND = 2, C_FORMAT_NC1HWC0 = 3, C_FORMAT_NDHWC = 27,
  C_FORMAT_FRACTAL_NZ = 29, C_FORMAT_NCDHW = 30,
};
// clang-format on

#define ASCENDC_TPL_ARGS_DECL(Type, ...) \
  static constexpr ::softnpu::tpl::Parameter soft_npu_parameters[] = {__VA_ARGS__};
#define ASCENDC_TPL_UINT_DECL(name, bits, listing, ...) \
  {                                                     \
    #name, bits, true, {                                \
      listing, { __VA_ARGS__ }                          \
    }                                                   \
  }
#define SOFT_NPU_TPL_DECL(name, bits, ...) \
  {                                        \
    name, bits, false, {                   \
      ASCENDC_TPL_UI_LIST, { __VA_ARGS__ } \
    }                                      \
  }
#define ASCENDC_TPL_BOOL_DECL(name, ...) SOFT_NPU_TPL_DECL(#name, 1, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) SOFT_NPU_TPL_DECL(#name, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL

#define GET_TPL_TILING_KEY(...) ::softnpu::tpl::pack(soft_npu_parameters, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

// ASCENDC_TPL_SEL lists the combinations that a card's build makes. Any other key would fail there.
#ifdef SOFT_NPU_OPERATOR_KERNEL
#define ASCENDC_TPL_SEL(...)                                   \
  static_assert(::softnpu::tpl::count_true({__VA_ARGS__}) > 0, \
                "the tiling chose template arguments that ASCENDC_TPL_SEL does not list");
#else
#define ASCENDC_TPL_SEL(...)
#endif
#define ASCENDC_TPL_ARGS_SEL(...) ::softnpu::tpl::all({__VA_ARGS__})
#define ASCENDC_TPL_UINT_SEL(name, listing, ...) \
  ::softnpu::tpl::selects(soft_npu_parameters, TILING_KEY_VAR, #name, {listing, {__VA_ARGS__}})
#define ASCENDC_TPL_BOOL_SEL(name, ...)                               \
  ::softnpu::tpl::selects(soft_npu_parameters, TILING_KEY_VAR, #name, \
                          {ASCENDC_TPL_UI_LIST, {__VA_ARGS__}})
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) true
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) true
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) true
