// The instruction of each engine, for the micro-kernels.
#pragma once

#include "cube/engine.h"

#if defined(CANN_ISA_AVX512) && defined(CANN_COMPILER_HAS_AVX512BF16)
#define CUBE_BFLOAT16_DOT
#endif
#if (defined(CANN_ISA_AVX512) && defined(CANN_COMPILER_HAS_AVX512VNNI)) || \
    (defined(CANN_ISA_AVX2) && defined(CANN_COMPILER_HAS_AVXVNNI))
#define CUBE_INT8_DOT
#endif

namespace cann::CANN_ISA::cube {

inline constexpr VecU kPairsOfOnes = VecU{} + 0x00010001;

// sum + the dot product of the words in each lane. The extensions are written in assembly, so that
// the compiler cannot use them anywhere else.
template <Engine kEngine>
CANN_INLINE VecF multiply_add(VecF left, VecF right, VecF sum) {
  if constexpr (kEngine == Engine::kFloat32) {
#if defined(CANN_ISA_AVX2)
    // In the order written: GCC would move an unrolled loop's loads up, and spill the sums.
    asm volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(left), "x"(right));
#else
    sum = fma(left, right, sum);
#endif
  } else if constexpr (kEngine == Engine::kBFloat16x2) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
  } else if constexpr (kEngine == Engine::kUint8x4) {
    sum = multiply_add<Engine::kInt8x4>(right, left, sum);
  } else if constexpr (kEngine == Engine::kUint8x4Small) {
    VecF products;
    asm volatile("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
                 : "+v"(sum), "=&v"(products)
                 : "v"(left), "v"(right), "m"(kPairsOfOnes));
  } else if constexpr (kEngine == Engine::kInt8x4 && kLanes == 16) {
    asm("vpdpbusd %1, %2, %0" : "+v"(sum) : "v"(left), "v"(right));
  } else if constexpr (kEngine == Engine::kInt8x4) {
    asm volatile("%{vex%} vpdpbusd %1, %2, %0" : "+x"(sum) : "x"(left), "x"(right));
  } else {
#if defined(CANN_ISA_AVX512) || defined(CANN_ISA_AVX2)
    // As one statement: GCC would start many products at once, and spill the sums to make room.
    VecF products;
    asm volatile("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
                 : "+v"(sum), "=&v"(products)
                 : "v"(left), "v"(right));
#elif defined(CANN_ISA_NEON)
    // The values are int8, so their products fit in 16 bits.
    const auto products = (VecU)vpaddlq_s16(vmulq_s16((int16x8_t)left, (int16x8_t)right));
    sum = from_bits(bits_of(sum) + products);
#else
    const auto both = (VecU)((Vector<int16_t, 8>)left * (Vector<int16_t, 8>)right);
    const auto products = (VecU)(((VecI)(both << 16) >> 16) + ((VecI)both >> 16));
    sum = from_bits(bits_of(sum) + products);
#endif
  }
  return sum;
}

}  // namespace cann::CANN_ISA::cube
