#include "cube/few_rows.h"

#include <algorithm>

#include "cube/multiply_add.h"
#include "simd/packing.h"
#include "simd/simd.h"

// The sums stay in registers only if every loop over them is unrolled.
#define UNROLLED _Pragma("GCC unroll 24")

namespace cann::CANN_ISA::cube {
namespace {

constexpr bool kHas32Registers = kTileVectors == 4;
constexpr int kVectorBytes = sizeof(VecU);
constexpr int kPairElements = 2 * kLanes;

// The widths of tiles: enough sums to hide the latency, and few enough to leave room for decoding.
constexpr int columns_along(int rows) {
  return rows == 1 ? 8 : rows == 8 ? 3 : kHas32Registers ? 4 : 2;
}
constexpr int pairs_across(int rows) {
  return rows == 1 ? 4 : rows == 4 && kHas32Registers ? 2 : 1;
}

CANN_INLINE void fetch(const uint8_t* codes, int64_t ahead) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(codes) + ahead;
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

// Fetches as much as a loop reads, at kBytes in each iteration.
template <int kBytes>
CANN_INLINE void keep_pace(BandFetcher& fetcher, int iteration) {
  if (iteration * kBytes % BandFetcher::kCacheLine != 0) return;
  fetcher.fetch<(kBytes + BandFetcher::kCacheLine - 1) / BandFetcher::kCacheLine>();
}

// Keeps the compiler from loading a value again for each product, which would make loads the limit.
CANN_INLINE VecF in_register(VecF value) {
#if defined(CANN_ISA_AVX512) || defined(CANN_ISA_AVX2)
  asm volatile("" : "+v"(value));
#endif
  return value;
}

CANN_INLINE VecF low_nibbles(VecU bytes) {
#if defined(CANN_ISA_AVX512)
  const VecF values{0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1};
  return _mm512_maskz_permutexvar_ps(0xFFFF, (__m512i)bytes, values);
#else
  return decode_int4(bytes);
#endif
}

// 2 * kLanes codes: of 8 bits as consecutive ones, and of 4 bits as {even, odd}.
template <int kBits>
CANN_INLINE Pair decode(const uint8_t* codes) {
  if constexpr (kBits == 8) {
    const auto* const values = reinterpret_cast<const int8_t*>(codes);
    return {load(values), load(values + kLanes)};
  } else {
    const VecU bytes = load_bytes(codes);
    return {low_nibbles(bytes), low_nibbles(bytes >> 4)};
  }
}

// For values that are exact in bfloat16, whose lower halves are therefore zero.
CANN_INLINE VecF exact_words(VecF low, VecF high) {
  return from_bits(bits_of(low) >> 16 | bits_of(high));
}

template <Engine kEngine, int kBits, int kRows>
void floats_along(const FewRowsTile& tile) {
  constexpr int kColumns = columns_along(kRows);
  constexpr int kParts = 2 / elements_per_word(kEngine);
  const int64_t line_bytes = tile.line_bytes;
  const int64_t ahead = tile.ahead;
  const Factors factors = tile.factors;
  const Word* left = tile.left;
  const uint8_t* codes = tile.codes;
  VecF totals[kColumns][kRows] = {};
  for (int64_t group = 0, done = 0; done < tile.steps; ++group) {
    VecF sums[kColumns][kRows] = {};
    for (const int64_t end = std::min(done + tile.group_steps, tile.steps); done < end; ++done) {
      UNROLLED for (int part = 0; part < kParts; ++part) {
        VecF weights[kColumns];
        UNROLLED for (int c = 0; c < kColumns; ++c) {
          if (part == 0) fetch(codes + c * line_bytes, ahead);
          const Pair pair = decode<kBits>(codes + c * line_bytes);
          weights[c] = kParts == 1 ? exact_words(pair.first, pair.second)
                       : part == 0 ? pair.first
                                   : pair.second;
        }
        UNROLLED for (int r = 0; r < kRows; ++r) {
          const VecF words = in_register(load_raw<VecF>(left + (r * kParts + part) * kLanes));
          UNROLLED for (int c = 0; c < kColumns; ++c) {
            sums[c][r] = multiply_add<kEngine>(words, weights[c], sums[c][r]);
          }
        }
      }
      left += kRows * kParts * kLanes;
      codes += kPairElements * kBits / 8;
    }
    UNROLLED for (int c = 0; c < kColumns; ++c) {
      const int64_t at = c * factors.outer_stride + group * factors.group_stride;
      const float scale = factors.scale ? factors.scale[at] : 1.0f;
      UNROLLED for (int r = 0; r < kRows; ++r) totals[c][r] = fma(sums[c][r], scale, totals[c][r]);
    }
    for (int c = 0; c < kColumns && factors.offset; ++c) {
      const int64_t at = c * factors.outer_stride + group * factors.group_stride;
      // The lanes are added up in the end, so each takes its share.
      const float share = factors.offset[at] * factors.scale[at] / kLanes;
      UNROLLED for (int r = 0; r < kRows; ++r) {
        totals[c][r] = fma(tile.left_totals[group * kRows + r], share, totals[c][r]);
      }
    }
    // The totals belong in memory. The compiler would keep a second copy, and spill that.
    asm volatile("" : : "r"(totals) : "memory");
  }
  for (int r = 0; r < kRows; ++r) {
    float* const out = static_cast<float*>(tile.sums.data) + r * tile.sums.stride;
    for (int c = 0; c < kColumns; ++c) out[c] = sum_of_lanes(totals[c][r]);
  }
}

// Scales the sums of one band of lines, and adds them to the tile's.
template <int kRows>
[[gnu::noinline]] void add_band(const FewRowsTile& tile, const float* band, int columns) {
  const Factors factors = tile.factors;
  const Sums sums = tile.sums;
  const float* const left_totals = tile.left_totals;
  for (int j = 0; j < columns; j += kLanes) {
    const VecF scale = factors.scale ? load(factors.scale + j) : splat(1.0f);
    const VecF offset = factors.offset ? load(factors.offset + j) : VecF{};
    UNROLLED for (int r = 0; r < kRows; ++r) {
      float* const out = static_cast<float*>(sums.data) + r * sums.stride + j;
      store(out, fma(fma(left_totals[r], offset, load(band + r * columns + j)), scale, load(out)));
    }
  }
}

template <Engine kEngine, int kBits, int kRows>
void floats_across(const FewRowsTile& tile) {
  constexpr int kPairs = pairs_across(kRows);
  constexpr int kPairBytes = kPairElements * kBits / 8;
  constexpr int kPerWord = elements_per_word(kEngine);
  constexpr int kWords = kBandLines / kPerWord;
  const int64_t line_bytes = tile.line_bytes;
  const Word* const left = tile.left;
  const uint8_t* codes = tile.codes;
  VecF first[kPairs][kRows] = {};
  VecF second[kPairs][kRows] = {};
  BandFetcher next_band = *tile.next_band;
  for (int k = 0; k < kWords; ++k, codes += kPerWord * line_bytes) {
    keep_pace<kPerWord * kPairs * kPairBytes>(next_band, k);
    UNROLLED for (int p = 0; p < kPairs; ++p) {
      const uint8_t* const from = codes + p * kPairBytes;
      Pair weights = decode<kBits>(from);
      if constexpr (kPerWord == 2) {
        const Pair next = decode<kBits>(from + line_bytes);
        weights = {exact_words(weights.first, next.first),
                   exact_words(weights.second, next.second)};
      }
      UNROLLED for (int r = 0; r < kRows; ++r) {
        const VecF word = from_bits(splat(left[r * kWords + k]));
        first[p][r] = multiply_add<kEngine>(word, weights.first, first[p][r]);
        second[p][r] = multiply_add<kEngine>(word, weights.second, second[p][r]);
      }
    }
  }
  *tile.next_band = next_band;
  alignas(64) float band[kRows][kPairs * kPairElements];
  UNROLLED for (int i = 0; i < kPairs * kRows; ++i) {
    const Pair raw{first[i / kRows][i % kRows], second[i / kRows][i % kRows]};
    store_consecutive(band[i % kRows] + i / kRows * kPairElements,
                      kBits == 4 ? interleave(raw) : raw, Full{});
  }
  add_band<kRows>(tile, band[0], kPairs * kPairElements);
}

// Each byte's code, or the one in its nibble, plus the bias that makes it unsigned.
template <int kBits>
CANN_INLINE VecU biased(VecU bytes, int nibble) {
  return kBits == 8 ? bytes ^ 0x80808080 : (bytes >> 4 * nibble & 0x0F0F0F0F) ^ 0x08080808;
}

// sum + the dot product of four signed bytes and four unsigned ones in each lane.
template <Engine kEngine>
CANN_INLINE VecF multiply_add_bytes(VecU left, VecU right, VecF sum) {
  if constexpr (kEngine == Engine::kInt8x4) {
    return multiply_add<kEngine>((VecF)left, (VecF)right, sum);
  } else {
    using Signed = Vector<int16_t, 2 * kLanes>;
    sum = multiply_add<kEngine>((VecF)((Signed)(left << 8) >> 8), (VecF)(right & 0x00FF00FF), sum);
    return multiply_add<kEngine>((VecF)((Signed)left >> 8), (VecF)(right >> 8 & 0x00FF00FF), sum);
  }
}

template <Engine kEngine, int kBits, int kRows>
void integers_along(const FewRowsTile& tile) {
  constexpr int kColumns = columns_along(kRows);
  constexpr int kParts = 8 / kBits;
  const int64_t line_bytes = tile.line_bytes;
  const int64_t ahead = tile.ahead;
  const Word* left = tile.left;
  const uint8_t* codes = tile.codes;
  VecF sums[kColumns][kRows] = {};
  for (int64_t remaining = tile.steps; remaining > 0; --remaining) {
    UNROLLED for (int i = 0; i < kParts * kColumns; ++i) {
      const int part = i / kColumns;
      const int c = i % kColumns;
      if (part == 0) fetch(codes + c * line_bytes, ahead);
      const VecU weights = biased<kBits>(load_raw<VecU>(codes + c * line_bytes), part);
      UNROLLED for (int r = 0; r < kRows; ++r) {
        const VecU words = load_raw<VecU>(left + (r * kParts + part) * kLanes);
        sums[c][r] = multiply_add_bytes<kEngine>(words, weights, sums[c][r]);
      }
    }
    left += kRows * kParts * kLanes;
    codes += kVectorBytes;
  }
  const Sums out = tile.sums;
  UNROLLED for (int i = 0; i < kRows * kColumns; ++i) {
    const int r = i / kColumns;
    const int c = i % kColumns;
    const VecU total = fold_lanes(bits_of(sums[c][r]), [](VecU a, VecU b) { return a + b; });
    static_cast<Word*>(out.data)[r * out.stride + c] = total[0];
  }
}

// Adds a band's products with kRows rows to their sums. `words_at(k, words)` gives the weights.
template <Engine kEngine, int kRows, int kParts, class F>
CANN_INLINE void add_integer_band(const Word* left, Word* out, int64_t stride, F words_at) {
  constexpr int kWords = kBandLines / 4;
  VecF sums[4 * kRows];
  const auto for_each_sum = [&](auto visit) CANN_INLINE_LAMBDA {
    Word* row = out;
    UNROLLED for (int r = 0; r < kRows; ++r, row += stride) {
      asm volatile("" : "+r"(row));  // Or the compiler saves every sum's address across the loop.
      UNROLLED for (int v = 0; v < 4; ++v) visit(sums[4 * r + v], row + v * kParts * kLanes);
    }
  };
  for_each_sum([](VecF& sum, Word* place) CANN_INLINE_LAMBDA { sum = load_raw<VecF>(place); });
  for (int k = 0; k < kWords; ++k) {
    VecU words[4];
    words_at(k, words);
    UNROLLED for (int i = 0; i < 4 * kRows; ++i) {
      sums[i] = multiply_add_bytes<kEngine>(splat(left[i / 4 * kWords + k]), words[i % 4], sums[i]);
    }
  }
  for_each_sum([](VecF& sum, Word* place) CANN_INLINE_LAMBDA { store_raw(place, sum); });
}

// Lane l of a row's vector v gets the sum of column v + l * (the vectors of a row).
template <Engine kEngine, int kBits, int kRows>
void integers_across(const FewRowsTile& tile) {
  constexpr int kParts = 8 / kBits;
  constexpr int kWords = kBandLines / 4;
  // The sums of only so many rows fit in registers. The first of them decode for the others.
  constexpr int kAtOnce = std::min(kRows, kHas32Registers ? 4 : 2);
  const int64_t line_bytes = tile.line_bytes;
  const Word* const left = tile.left;
  const int64_t stride = tile.sums.stride;
  BandFetcher next_band = *tile.next_band;
  for (int part = 0; part < kParts; ++part) {
    Word* const out = static_cast<Word*>(tile.sums.data) + part * kLanes;
    const uint8_t* codes = tile.codes;
    VecU decoded[kWords][4];
    const auto decode_words = [&](int k, VecU* words) CANN_INLINE_LAMBDA {
      keep_pace<4 * kVectorBytes / kParts>(next_band, k);
      UNROLLED for (int line = 0; line < 4; ++line, codes += line_bytes) {
        words[line] = biased<kBits>(load_raw<VecU>(codes), part);
      }
      // Each lane holds four bytes of four lines. Transposed, a word has one column's bytes.
      transpose_bytes(words);
      if constexpr (kRows > kAtOnce) {
        UNROLLED for (int i = 0; i < 4; ++i) decoded[k][i] = words[i];
      }
    };
    const auto reuse_words = [&](int k, VecU* words) CANN_INLINE_LAMBDA {
      UNROLLED for (int i = 0; i < 4; ++i) words[i] = decoded[k][i];
    };
    add_integer_band<kEngine, kAtOnce, kParts>(left, out, stride, decode_words);
    for (int row = kAtOnce; row < kRows; row += kAtOnce) {
      add_integer_band<kEngine, kAtOnce, kParts>(left + row * kWords, out + row * stride, stride,
                                                 reuse_words);
    }
  }
  *tile.next_band = next_band;
}

template <Engine kEngine, int kBits, int kRows>
FewRowsKernel kernel_of(bool along) {
  const auto kernel = [&](int columns, int step, void (*multiply)(const FewRowsTile&)) {
    return FewRowsKernel{kEngine, kBits, along, kRows, columns, step, multiply};
  };
  if constexpr (kEngine < Engine::kInt16x2) {
    return along ? kernel(columns_along(kRows), kPairElements, floats_along<kEngine, kBits, kRows>)
                 : kernel(pairs_across(kRows) * kPairElements, kBandLines,
                          floats_across<kEngine, kBits, kRows>);
  } else {
    constexpr int kCodes = kVectorBytes * 8 / kBits;
    return along ? kernel(columns_along(kRows), kCodes, integers_along<kEngine, kBits, kRows>)
                 : kernel(kCodes, kBandLines, integers_across<kEngine, kBits, kRows>);
  }
}

template <Engine kEngine, int kBits>
FewRowsKernel kernel_for_rows(bool along, int64_t rows) {
  // For one row, joining two weights into a word costs more than the product that it saves.
  constexpr Engine kForOneRow = kEngine == Engine::kBFloat16x2 ? Engine::kFloat32 : kEngine;
  if (rows == 1) return kernel_of<kForOneRow, kBits, 1>(along);
  if (rows <= 4) return kernel_of<kEngine, kBits, 4>(along);
  return kernel_of<kEngine, kBits, kHas32Registers ? 8 : 4>(along);
}

template <Engine kEngine>
FewRowsKernel kernel_for_bits(int bits, bool along, int64_t rows) {
  return bits == 8 ? kernel_for_rows<kEngine, 8>(along, rows)
                   : kernel_for_rows<kEngine, 4>(along, rows);
}

}  // namespace

void FewRowsKernel::arrange_step(const void* elements, Word* to) const {
  const bool takes_even_odd = along_depth ? bits == 4 : engine == Engine::kBFloat16x2;
  if (!has_integer_sums()) {
    const float* const from = static_cast<const float*>(elements);
    for (int k = 0; k < step; k += kPairElements) {
      Pair pair = load_consecutive(from + k, Full{});
      if (takes_even_odd) pair = deinterleave(pair);
      if (engine == Engine::kBFloat16x2) {
        store_raw(to + k / 2, exact_words(pair.first, pair.second));
      } else {
        store_consecutive(reinterpret_cast<float*>(to + k), pair, Full{});
      }
    }
  } else if (takes_even_odd) {
    uint8_t* const bytes = reinterpret_cast<uint8_t*>(to);
    for (int i = 0; i < kVectorBytes; i += kLanes) {
      const VecU both =
          extend(load_raw<Vector<uint16_t>>(static_cast<const uint16_t*>(elements) + i));
      store_bytes(bytes + i, both & 0xFF);
      store_bytes(bytes + kVectorBytes + i, both >> 8);
    }
  } else {
    std::memcpy(to, elements, step);
  }
}

void FewRowsKernel::order_sums(Word* sums, int64_t count) const {
  if (along_depth || !has_integer_sums()) return;
  const int vectors = columns / kLanes;
  for (Word* const end = sums + count; sums < end; sums += columns) {
    // Each round shuffles the two halves together, as with a deck of cards.
    for (int round = 1; round < vectors; round *= 2) {
      VecF before[8];
      for (int v = 0; v < vectors; ++v) before[v] = load_raw<VecF>(sums + v * kLanes);
      for (int v = 0; v < vectors / 2; ++v) {
        const Pair after = interleave({before[v], before[v + vectors / 2]});
        store_raw(sums + 2 * v * kLanes, after.first);
        store_raw(sums + (2 * v + 1) * kLanes, after.second);
      }
    }
  }
}

FewRowsKernel few_rows_kernel(Engine engine, int bits, bool along_depth, int64_t rows) {
  switch (engine) {
#ifdef CUBE_BFLOAT16_DOT
    case Engine::kBFloat16x2:
      return kernel_for_bits<Engine::kBFloat16x2>(bits, along_depth, rows);
#endif
#ifdef CUBE_INT8_DOT
    case Engine::kInt8x4:
      return kernel_for_bits<Engine::kInt8x4>(bits, along_depth, rows);
#endif
    case Engine::kInt16x2:
      return kernel_for_bits<Engine::kInt16x2>(bits, along_depth, rows);
    default:
      return kernel_for_bits<Engine::kFloat32>(bits, along_depth, rows);
  }
}

}  // namespace cann::CANN_ISA::cube
