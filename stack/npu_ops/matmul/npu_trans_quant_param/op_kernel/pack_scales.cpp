#include "pack_scales.h"

#include <algorithm>

#include "kernels/product_scales.h"
#include "opdev/parallel.h"
#include "simd/packing.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kStretch = 1024;
constexpr int kDroppedBits = 13;
constexpr uint32_t kDropped = (1u << kDroppedBits) - 1;

// To nearest even. As on a card, a subnormal number becomes zero.
CANN_INLINE VecU rounded(VecF scale) {
  const VecU bits = bits_of(scale);
  const VecU nearest = bits + kDropped / 2 + (bits >> kDroppedBits & 1);
  return abs(scale) < 0x1p-126f ? bits & kSignBit : scale == scale ? nearest : bits;
}

// The bit above the offset is always set.
CANN_INLINE VecU upper_word(VecF offset) {
  const VecU fields = encode_integer<kPackedOffsetBits>(offset) | 1u << kPackedOffsetBits;
  return fields << (kPackedOffsetShift - 32);
}

}  // namespace

void pack_scales(const PackScalesArgs& args) {
  parallel_for(args.out.columns(), kElementsPerThread, [&](int64_t begin, int64_t end) {
    RowReader<float> scale_reader(args.scale, kStretch), offset_reader(args.offset, kStretch);
    RowWriter<uint64_t> writer(args.out, kStretch);
    for (int64_t start = begin; start < end; start += kStretch) {
      const int64_t count = std::min(kStretch, end - start);
      const float* const scales = scale_reader(0, start, count);
      const float* const offsets = args.offset ? offset_reader(0, start, count) : nullptr;
      auto* const words = reinterpret_cast<float*>(writer(0, start, count));
      for_each_vector(count, [=, rounds = args.rounds](int64_t j, auto lanes) {
        const VecF scale = load(scales + j, lanes);
        const VecU lower = (rounds ? rounded(scale) : bits_of(scale)) & ~kDropped;
        const VecU upper = upper_word(offsets ? load(offsets + j, lanes) : VecF{});
        store_even_odd(words + 2 * j, Pair{from_bits(lower), from_bits(upper)}, doubled(lanes));
      });
    }
  });
}

}  // namespace cann::CANN_ISA
