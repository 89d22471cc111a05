// Narrow integers, and storing codes of 8 or 4 bits. Codes travel as "couples": a lane holds those
// of an even element and of the odd one after it, as they lie in memory.
#pragma once

#include <type_traits>

#include "simd/memory.h"

namespace cann::CANN_ISA {

// Two's complement in the low kBits: ties to even, saturating, and NaN becomes 0.
template <int kBits>
CANN_INLINE VecU encode_integer(VecF value) {
  constexpr float kLimit = 1 << (kBits - 1);
  // Adding 1.5 * 2^23 rounds, and leaves the integer in the low bits.
  const VecU sum = bits_of(clamp(value, -kLimit, kLimit - 1) + 0x1.8p23f);
  return value == value ? sum & ((1u << kBits) - 1) : VecU{};
}

CANN_INLINE VecF decode_int4(VecU codes) { return to_float((VecI)(codes << 28) >> 28); }

template <int kBits>
CANN_INLINE VecU couple(VecU even, VecU odd) {
  return even | odd << kBits;
}

// Stores 2 * kLanes codes. A Partial counts codes; of 4 bits, it must be even.
template <int kBits, class Lanes = Full>
CANN_INLINE void store_couples(uint8_t* to, VecU couples, Lanes lanes = {}) {
  if constexpr (kBits == 8) {
    store_raw(to, pack_16(couples), lanes);
  } else if constexpr (std::is_same_v<Lanes, Full>) {
    store_bytes(to, couples);
  } else {
    store_bytes(to, couples, Partial{lanes.count / 2});
  }
}

struct Nibbles {
  VecU even, odd;
};

// A Partial counts bytes.
template <class Lanes = Full>
CANN_INLINE Nibbles load_nibbles(const uint8_t* from, Lanes lanes = {}) {
  const VecU bytes = load_bytes(from, lanes);
  return {bytes & 15, bytes >> 4};
}

using NibbleTable = Vector<uint8_t, 16>;

// Writes table[code] for each of the 32 codes in 16 bytes.
CANN_INLINE void translate_nibbles(const uint8_t* from, NibbleTable table, uint8_t* to) {
#if defined(CANN_ISA_AVX512) || defined(CANN_ISA_AVX2)
  const __m256i bytes = _mm256_cvtepu8_epi16(load_raw<__m128i>(from));
  const __m256i codes = (bytes | _mm256_slli_epi16(bytes, 4)) & _mm256_set1_epi8(15);
  store_raw(to, _mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)table), codes));
#elif defined(CANN_ISA_NEON)
  const uint8x16_t bytes = vld1q_u8(from), entries = (uint8x16_t)table;
  const uint8x16x2_t both = {{vqtbl1q_u8(entries, bytes & 15), vqtbl1q_u8(entries, bytes >> 4)}};
  vst2q_u8(to, both);
#else
  for (int i = 0; i < 16; ++i) to[2 * i] = table[from[i] & 15], to[2 * i + 1] = table[from[i] >> 4];
#endif
}

}  // namespace cann::CANN_ISA
