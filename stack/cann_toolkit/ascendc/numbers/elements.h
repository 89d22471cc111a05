// Single elements of any type, as bits. This is the slow and general way; kernels/ has the fast.
#pragma once

#include <cstring>

#include "ascendc/engine/formula.h"
#include "common/data_type.h"

namespace softnpu {

constexpr int width_of(aclDataType type) { return cann::bits_of(type); }
constexpr const char* name_of(aclDataType type) { return cann::data_type_info(type).name; }

constexpr bool is_signed_integer(aclDataType type) {
  return type == ACL_INT4 || type == ACL_INT8 || type == ACL_INT16 || type == ACL_INT32 ||
         type == ACL_INT64;
}
constexpr bool is_integer(aclDataType type) {
  return is_signed_integer(type) || type == ACL_UINT1 || type == ACL_BOOL || type == ACL_UINT8 ||
         type == ACL_UINT16 || type == ACL_UINT32 || type == ACL_UINT64;
}

constexpr bool is_comparison(Op op) { return op >= Op::kLess && op <= Op::kNotEqual; }

// Consecutive elements, or one that stands for them all. Narrow ones fill a byte from the bottom.
struct Elements {
  Elements() = default;
  Elements(uint8_t* bytes, aclDataType of, int64_t from = 0)
      : data(bytes), type(of), width(width_of(of)), first(from) {}

  static Elements scalar(const uint64_t& bits, aclDataType type) {
    Elements elements(reinterpret_cast<uint8_t*>(const_cast<uint64_t*>(&bits)), type);
    elements.is_scalar = true;
    return elements;
  }

  uint64_t get(int64_t i) const {
    const int64_t at = is_scalar ? 0 : first + i;
    // clang-format off
    switch (width) {
      case 8:  return data[at];
      case 16: return read<uint16_t>(at);
      case 32: return read<uint32_t>(at);
      case 64: return read<uint64_t>(at);
      default: return data[at * width >> 3] >> (at * width & 7) & ((1 << width) - 1);
    }
    // clang-format on
  }

  void set(int64_t i, uint64_t bits) const {
    const int64_t at = first + i;
    // clang-format off
    switch (width) {
      case 8:  return write<uint8_t>(at, bits);
      case 16: return write<uint16_t>(at, bits);
      case 32: return write<uint32_t>(at, bits);
      case 64: return write<uint64_t>(at, bits);
    }
    // clang-format on
    const int shift = at * width % 8;
    const int field = ((1 << width) - 1) << shift;
    uint8_t& byte = data[at * width / 8];
    byte = (byte & ~field) | (bits << shift & field);
  }

  uint8_t* data = nullptr;
  aclDataType type = ACL_DT_UNDEFINED;
  int width = 0;
  int64_t first = 0;
  bool is_scalar = false;

 private:
  template <class Word>
  Word read(int64_t at) const {
    Word word;
    std::memcpy(&word, data + at * sizeof word, sizeof word);
    return word;
  }
  template <class Word>
  void write(int64_t at, Word word) const {
    std::memcpy(data + at * sizeof word, &word, sizeof word);
  }
};

// Holds every value of every integer type, and their sums.
__extension__ using Integer = __int128;

Integer integer_of(uint64_t bits, aclDataType type);
// Exact, but for an integer of over 53 bits. That is rounded to odd, so it can be rounded again.
double real_of(uint64_t bits, aclDataType type);

// With Overflow::kUsual a float overflows to infinity, and an integer type saturates.
uint64_t bits_of_integer(Integer value, aclDataType type, Overflow overflow);
uint64_t bits_of_real(double value, aclDataType type, Round round = Round::kRint,
                      Overflow overflow = Overflow::kUsual);

double round_to_whole(double value, Round round);

}  // namespace softnpu
