// Quantising a dense stretch with one scale: the row-wise, group-wise and per-tensor quantisers.
#pragma once

#include "kernels/floats.h"
#include "simd/vector.h"

namespace cann::CANN_ISA {

// The greatest magnitude; NaN if any value is.
float peak_of(Floats values, int64_t count);

// The greater of two such peaks.
inline float greater_peak(float a, float b) {
  return bit_cast<int32_t>(a) > bit_cast<int32_t>(b) ? a : b;
}

// The same into a peak that threads share.
inline void raise_shared_peak(float& shared, float peak) {
  float seen;
  __atomic_load(&shared, &seen, __ATOMIC_RELAXED);
  while (
      bit_cast<int32_t>(peak) > bit_cast<int32_t>(seen) &&
      !__atomic_compare_exchange(&shared, &seen, &peak, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// Operators differ in which of the two they are defined by, and a tie can tell.
struct Scaling {
  static Scaling times(float factor) { return {factor, false}; }
  static Scaling over(float divisor) { return {divisor, true}; }

  float operand;
  bool divides;
  float peak = kNaN;  // Of the values, if it is known; it may show that none needs clamping.
};

// The usual case of a dynamic int8 quantiser: nothing is NaN, out of range or near underflow.
inline bool is_plain_int8(Scaling s, aclDataType dtype) {
  const float size = __builtin_fabsf(s.operand), top = s.divides ? s.peak / size : s.peak * size;
  return dtype == ACL_INT8 && top < 127.5f && size > 0x1p-60f && size < 0x1p60f;
}

// value / divisor in that case, given 1 / divisor.
CANN_INLINE VecF plain_quotient(VecF value, float divisor, [[maybe_unused]] float inverse) {
#if defined(CANN_ISA_BASELINE)
  return value / divisor;  // It has no fused multiply-add.
#else
  // Corrected by its exact remainder, the product is the quotient to the last bit, and cheaper.
  const VecF estimate = value * inverse;
  return fma(fma(estimate, -divisor, value), inverse, estimate);
#endif
}

// The saturating cast of each scaled value to int8, int4 (an even count), FP8 or HiFloat8.
// Meanwhile it prefetches what lies `ahead` bytes after the values.
void scaled_cast(Floats values, int64_t count, Scaling scaling, aclDataType dtype, uint8_t* codes,
                 int64_t ahead = 0);

}  // namespace cann::CANN_ISA
