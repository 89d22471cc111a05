// Stretches of a tensor of any type as float32, converted as ONNX's Cast does.
#pragma once

#include "ops/kernels/float_io.h"

namespace cann::CANN_ISA {

// As load, with uint8 too.
template <class T, class Lanes = Full>
CANN_INLINE VecF load_codes(const T* from, Lanes lanes = {}) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    return to_float((VecI)load_bytes(from, lanes));
  } else {
    return load(from, lanes);
  }
}

// Calls body(T{}) for the element type of an image of floats or bytes.
template <class F>
void with_pixel_type(aclDataType dtype, F body) {
  dtype == ACL_INT8    ? body(int8_t{})
  : dtype == ACL_UINT8 ? body(uint8_t{})
                       : with_float_type(dtype, body);
}

// Stores value + zero_point, rounded and saturated. The bounds are those of the value, and NaN
// becomes the lower.
template <class Lanes>
CANN_INLINE void store_codes(uint8_t* to, VecF value, float low, float high, int32_t zero_point,
                             Lanes lanes) {
  // Adding 1.5 * 2^23 rounds, and leaves the integer in the low bits.
  const VecU code = bits_of(min(max(value, splat(low)), splat(high)) + 0x1.8p23f) +
                    static_cast<uint32_t>(zero_point);
  store_bytes(to, code & 0xFF, lanes);
}

const float* read_numbers(const Tensor& tensor, int64_t offset, int64_t count, float* tile);
void write_numbers(const float* values, const Tensor& tensor, int64_t offset, int64_t count);

}  // namespace cann::CANN_ISA
