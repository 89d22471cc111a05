#include "kernels/minifloat_operand.h"

#include <algorithm>

#include "kernels/mx_recipe.h"
#include "simd/hifloat8.h"
#include "simd/minifloat.h"
#include "simd/packing.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kStretch = 1024;
// With these scale bytes every FP8 value, 2^-16 to below 2^16, stays a normal float.
constexpr uint32_t kLeastSafeScale = 17, kGreatestSafeScale = 238;
constexpr uint8_t kUnitScale = 127;

// Each FP4 code as E4M3FN.
NibbleTable as_e4m3(aclDataType format) {
  const uint64_t positive = format == ACL_FLOAT4_E2M1 ? 0x4C4844403C383000 : 0x3E3C3A3834302800;
  return (NibbleTable)Vector<uint64_t, 2>{positive, positive | 0x8080808080808080};
}

template <bool kE5M2>
struct Decoder {
  struct Factor {
    VecF value;
    VecU unsafe;  // The bits of a float's magnitude, where the scale had to be cut.
  };

  CANN_INLINE static Factor factor_of(VecU bytes) {
    const VecU safe = min(max(bytes, splat(kLeastSafeScale)), splat(kGreatestSafeScale));
    const VecF value = from_bits((safe + (kE5M2 ? 0 : 8)) << 23);
    const VecI nan = bytes == kE8M0NaN;
    return {nan ? splat(kNaN) : value, (VecU)((safe != bytes) & ~nan) & ~kSignBit};
  }

  template <class Lanes>
  CANN_INLINE void operator()(const uint8_t* codes, const Factor& factor, float* out, Lanes lanes) {
    const VecF value = kE5M2 ? load_e5m2(codes, lanes) : load_e4m3_over_256(codes, lanes);
    wrong |= bits_of(value) & factor.unsafe;
    store(out, value * factor.value, lanes);
  }

  VecU wrong{};
};

}  // namespace

MinifloatOperand::MinifloatOperand(const Lines& lines, aclDataType format, const Tensor& mx_scale)
    : Operand(ACL_FLOAT, lines.along_depth),
      codes_(lines.matrix),
      format_(format),
      scales_(&kUnitScale) {
  if (!mx_scale) return;
  scales_ = reinterpret_cast<const uint8_t*>(mx_scale.data());
  outer_stride_ = mx_scale.strides[0];
  pair_stride_ = mx_scale.strides[1];
  slot_stride_ = mx_scale.strides[2];
}

const uint8_t* MinifloatOperand::fp8_codes(int64_t index, int64_t start, int64_t count,
                                           uint8_t* buffer) const {
  if (is_fp4(format_)) {
    uint8_t packed[kStretch / 2 + 16];
    const int64_t skip = start % 2, bytes = ceil_div(skip + count, 2);
    codes_.gather(index, start / 2, bytes, packed);
    for (int64_t i = 0; i < bytes; i += 16)
      translate_nibbles(packed + i, as_e4m3(format_), buffer + 2 * i);
    return buffer + skip;
  }
  if (codes_.has_dense_rows()) return &codes_.at<uint8_t>(index, start);
  codes_.gather(index, start, count, buffer);
  return buffer;
}

template <bool kE5M2>
void MinifloatOperand::decode(const uint8_t* codes, int64_t index, int64_t start, int64_t count,
                              float* out) const {
  Decoder<kE5M2> decoder;
  if (along_depth) {
    const uint8_t* const scales = scales_ + index * outer_stride_;
    for (int64_t done = 0, length; done < count; done += length) {
      const uint64_t k = start + done, block = k / kMxBlock;
      length = std::min<int64_t>(count - done, kMxBlock - k % kMxBlock);
      const uint32_t byte = scales[block / 2 * pair_stride_ + block % 2 * slot_stride_];
      const auto factor = decoder.factor_of(splat(byte));
      for_each_vector(length, [&](int64_t j, auto lanes) {
        decoder(codes + done + j, factor, out + done + j, lanes);
      });
    }
  } else {
    const int64_t block = index / kMxBlock, stride = outer_stride_, slot = block % 2;
    const uint8_t* const pairs = scales_ + block / 2 * pair_stride_ + start * stride;
    const bool dense_pairs = stride == 2 && slot_stride_ == 1;
    const uint8_t* const scales = pairs + slot * slot_stride_;
    for_each_vector(count, [&](int64_t j, auto lanes) {
      VecU bytes = splat(uint32_t{scales[0]});
      if (dense_pairs) {
        const auto both = load_raw<Vector<uint16_t>>(pairs + 2 * j, doubled(lanes));
        bytes = extend(both) >> static_cast<int>(8 * slot) & 0xFF;
      } else if (stride != 0) {
        for (int i = 0; i < kLanes && j + i < count; ++i) bytes[i] = scales[(j + i) * stride];
      }
      decoder(codes + j, decoder.factor_of(bytes), out + j, lanes);
    });
  }
  if (any(decoder.wrong != 0)) left_the_range_ = true;
}

const void* MinifloatOperand::line(int64_t index, int64_t start, int64_t count, void* tile) const {
  for (int64_t done = 0; done < count; done += kStretch) {
    uint8_t buffer[kStretch + 32];
    const int64_t length = std::min(kStretch, count - done);
    const uint8_t* const codes = fp8_codes(index, start + done, length, buffer);
    float* const out = static_cast<float*>(tile) + done;
    if (format_ == ACL_HIFLOAT8) {
      for_each_vector(length, [&](int64_t j, auto lanes) {
        store(out + j, decode_hifloat8(load_bytes(codes + j, lanes)), lanes);
      });
    } else if (format_ == ACL_FLOAT8_E5M2) {
      decode<true>(codes, index, start + done, length, out);
    } else {
      decode<false>(codes, index, start + done, length, out);
    }
  }
  return tile;
}

}  // namespace cann::CANN_ISA
