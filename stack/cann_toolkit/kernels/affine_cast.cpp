#include "kernels/affine_cast.h"

#include <algorithm>

#include "common/data_type.h"
#include "kernels/scaled_cast.h"
#include "simd/packing.h"
#include "simd/prefetch.h"

namespace cann::CANN_ISA {
namespace {

// The rarer types go through a float32 tile of 4 KiB, which stays in the first-level cache.
constexpr int64_t kTileLength = 1024;

constexpr int64_t kBytesAhead = 2048;  // As in kernels/gated.h.

template <class T, class To>
[[gnu::noinline, gnu::flatten]] void apply(const T* values, int64_t count, Affine affine, To* to) {
  const VecF one_scale = splat(affine.scales[0]);
  // Adding -0 keeps the sign of a 0.
  const VecF one_offset = splat(affine.offsets ? affine.offsets[0] : -0.0f);
  const bool many_offsets = affine.per_element && affine.offsets;
  const auto result = [&](int64_t j, auto lanes) {
    const VecF x = load(values + j, lanes);
    const VecF scale = affine.per_element ? load(affine.scales + j, lanes) : one_scale;
    const VecF offset = many_offsets ? load(affine.offsets + j, lanes) : one_offset;
    return (affine.divides ? x / scale : x * scale) + offset;
  };
  for_each_pair(count, [&](int64_t j, auto lanes) {
    prefetch_pair(values + j, kBytesAhead);
    const Pair pair{result(j, part_of(lanes, 0, kLanes)),
                    result(j + kLanes, part_of(lanes, kLanes, kLanes))};
    if constexpr (std::is_same_v<To, float>) {
      store_consecutive(to + j, pair, lanes);
    } else {
      store_codes<8, float>(to + j, {encode_integer<8>(pair.first), encode_integer<8>(pair.second)},
                            lanes);
    }
  });
}

CANN_INLINE VecI saturated_int32(VecF v) {
  constexpr float kLargestInRange = 0x1.fffffep30f;
  const VecI rounded = to_int(rint(clamp(v == v ? v : VecF{}, -0x1p31f, kLargestInRange)));
  return v > kLargestInRange ? splat(INT32_MAX) : rounded;
}

void encode(const float* tile, int64_t count, aclDataType dtype, uint8_t* codes) {
  if (dtype != ACL_INT32 && dtype != ACL_UINT8) {
    return scaled_cast(tile, count, Scaling::times(1.0f), dtype, codes);
  }
  for_each_vector(count, [&](int64_t j, auto lanes) {
    const VecI whole = saturated_int32(load(tile + j, lanes));
    if (dtype == ACL_INT32) return store_raw(reinterpret_cast<int32_t*>(codes) + j, whole, lanes);
    store_bytes(codes + j, (VecU)min(max(whole, VecI{}), splat(255)), lanes);
  });
}

}  // namespace

void affine_cast(Floats values, int64_t count, Affine affine, aclDataType dtype, uint8_t* codes) {
  if (count == 0) return;
  values.visit([&](auto* typed) {
    if (dtype == ACL_INT8) return apply(typed, count, affine, codes);
    alignas(64) float tile[kTileLength];
    for (int64_t j = 0; j < count; j += kTileLength) {
      const int64_t length = std::min(kTileLength, count - j), skip = affine.per_element ? j : 0;
      Affine part = affine;
      part.scales += skip;
      if (part.offsets) part.offsets += skip;
      apply(typed + j, length, part, tile);
      encode(tile, length, dtype, codes + j * cann::bits_of(dtype) / 8);
    }
  });
}

}  // namespace cann::CANN_ISA
