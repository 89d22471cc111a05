#include "kernels/dequantized_operand.h"

#include <algorithm>

#include "simd/packing.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kStretch = 1024;

// Rounds off the low 12 bits, with ties away from zero.
CANN_INLINE VecF round_to_hf32(VecF v) {
  return v == v ? from_bits((bits_of(v) + 0x800) & ~0xFFFu) : v;
}

int64_t groups_of(const BlockScales& blocks) { return blocks.scale ? blocks.scale.shape[1] : 0; }

}  // namespace

const void* Int4Operand::line(int64_t index, int64_t start, int64_t count, void* tile) const {
  const NibbleTable values{0, 1, 2, 3, 4, 5, 6, 7, 248, 249, 250, 251, 252, 253, 254, 255};
  for (int64_t done = 0; done < count; done += kStretch) {
    uint8_t packed[kStretch / 2 + 16];
    uint8_t codes[kStretch + 32];
    const int64_t length = std::min(kStretch, count - done);
    const int64_t skip = start % 2;
    const int64_t bytes = ceil_div(skip + length, 2);
    bytes_.gather(index, (start + done) / 2, bytes, packed);
    for (int64_t i = 0; i < bytes; i += 16) translate_nibbles(packed + i, values, codes + 2 * i);
    std::memcpy(static_cast<char*>(tile) + done, codes + skip, length);
  }
  return tile;
}

DequantizedOperand::DequantizedOperand(const Operand& codes, const BlockScales& blocks,
                                       int64_t outer_size, Precision precision)
    : Operand(ACL_FLOAT, codes.along_depth),
      codes_(codes),
      blocks_(blocks),
      precision_(precision),
      factors_(blocks, outer_size, groups_of(blocks), !along_depth) {
  factors_.load({0, outer_size}, {0, groups_of(blocks)});
}

template <class T>
void DequantizedOperand::dequantize(const T* codes, int64_t index, int64_t start, int64_t count,
                                    float* out) const {
  if (!blocks_.scale) {
    const float shift = blocks_.shift;
    const Precision precision = precision_;
    return for_each_vector(count, [=](int64_t j, auto lanes) {
      VecF value = load(codes + j, lanes);
      if constexpr (std::is_same_v<T, int8_t>) {
        value += shift;
      } else {
        value = precision == Precision::kHf32 ? round_to_hf32(value) : round_to<Half>(value);
      }
      store(out + j, value, lanes);
    });
  }
  if (!along_depth) {
    const cube::Factors factors = factors_.from(start, index / blocks_.depth);
    return for_each_vector(count, [=](int64_t j, auto lanes) {
      const VecF offset = factors.offset ? load(factors.offset + j, lanes) : VecF{};
      store(out + j, (load(codes + j, lanes) + offset) * load(factors.scale + j, lanes), lanes);
    });
  }
  int64_t group = start / blocks_.depth;
  for (int64_t done = 0, length; done < count; done += length, ++group) {
    length = std::min((group + 1) * blocks_.depth - start, count) - done;
    const cube::Factors factors = factors_.from(index, group);
    const float scale = *factors.scale;
    const float offset = factors.offset ? *factors.offset : 0.0f;
    for_each_vector(length, [=](int64_t j, auto lanes) {
      store(out + done + j, (load(codes + done + j, lanes) + offset) * scale, lanes);
    });
  }
}

const void* DequantizedOperand::line(int64_t index, int64_t start, int64_t count,
                                     void* tile) const {
  for (int64_t done = 0; done < count; done += kStretch) {
    alignas(64) float room[kStretch];
    const int64_t length = std::min(kStretch, count - done);
    const void* const codes = codes_.line(index, start + done, length, room);
    float* const out = static_cast<float*>(tile) + done;
    if (codes_.dtype == ACL_INT8) {
      dequantize(static_cast<const int8_t*>(codes), index, start + done, length, out);
    } else {
      dequantize(static_cast<const float*>(codes), index, start + done, length, out);
    }
  }
  return tile;
}

}  // namespace cann::CANN_ISA
