#include "kernels/mx_blocks.h"

#include "simd/minifloat.h"
#include "simd/packing.h"
#include "simd/pair_math.h"
#include "simd/peaks.h"
#include "simd/prefetch.h"

namespace cann::CANN_ISA {
namespace {

// A stretch is read twice, for its peaks and for its codes. This many elements stay in the
// first-level cache, and hold the longest block.
constexpr int kStretch = kMaxMxBlock;
constexpr int kStretchBlocks = kStretch / kMxBlock;

struct Scales {
  VecU bytes;
  VecF factors;  // What the elements are multiplied by: 0 for a zero block, NaN if not finite.
  VecI special;  // Where the product alone does not give the right codes.
};

CANN_INLINE Scales scales_of(const MxRecipe& recipe, VecF peak) {
  const MinifloatFormat format = minifloat_format(recipe.dtype);
  if (recipe.least_peak > 0) {
    const VecF raised = at_least(peak, recipe.least_peak);
    peak = recipe.raises_zero_peak ? raised : peak == 0.0f ? peak : raised;
  }
  const float limit = recipe.dst_type_max > 0 ? recipe.dst_type_max : format.largest;
  if (recipe.scale == MxScale::kUpAgainstMaximum) peak = round_to<BFloat16>(peak);
  const VecI field = (VecI)encode_e8m0_down(peak);

  VecI byte, zero = field == 0;
  if (recipe.scale == MxScale::kExponentDown) {
    byte = max(field - format.emax, VecI{});
  } else if (recipe.scale == MxScale::kScaleUp) {
    const VecF ratio = peak * (1.0f / format.largest);
    byte = (VecI)ratio > 0x400000 ? (VecI)encode_e8m0_up(ratio) : VecI{};
    zero = (VecI)peak == 0;
  } else if (limit == 6 || limit == 7) {
    const VecI above = ((VecI)peak & 0x7FFFFF) > (limit == 6 ? 0x400000 : 0x600000);
    byte = field < 2 ? VecI{} : field - 2 - above;
  } else {
    const VecF ratio = peak * (1.0f / limit);
    byte = (VecI)ratio >= 0x800000 ? (VecI)encode_e8m0_up(ratio) : VecI{};
    zero = (VecI)peak == 0;
  }

  const VecI non_finite = field == 255;
  const VecF factor = zero ? VecF{} : decode_e8m0(254 - (VecU)byte);
  return {non_finite ? splat(uint32_t{kE8M0NaN}) : (VecU)byte, non_finite ? splat(kNaN) : factor,
          recipe.signed_zero_block ? non_finite : non_finite | zero};
}

// factors_at(j) gives those of the elements from j on, in the order of load_to_quantize.
template <int kBits, class T, class F>
[[gnu::noinline, gnu::flatten]] void encode_scaled(const MxRecipe& recipe, const T* values,
                                                   int64_t count, F factors_at, bool has_special,
                                                   uint8_t* codes, int64_t ahead) {
  const MinifloatEncoder encoder(minifloat_format(recipe.dtype));
  const Rounding rounding = kBits == 8 ? Rounding::kRint : recipe.rounding;
  const VecU non_finite_code = splat(uint32_t{recipe.non_finite_code});
  const uint32_t zero_mask = recipe.signed_zero_block ? 0xFF : 0;
  const auto mend = [&](VecU code, VecF factor) CANN_INLINE_LAMBDA {
    return factor > 0.0f ? code : factor == 0.0f ? code & zero_mask : non_finite_code;
  };
  const bool unusual = has_special || rounding != Rounding::kRint;
  for_each_pair(count, [&](int64_t j, auto lanes) {
    prefetch_pair(values + j, ahead);
    const Pair factor = factors_at(j), scaled = load_to_quantize<kBits>(values + j, lanes) * factor;
    const auto encode = [&](Rounding mode) CANN_INLINE_LAMBDA {
      return Codes{encoder.encode_number(scaled.first, mode),
                   encoder.encode_number(scaled.second, mode)};
    };
    Codes both;
    if (__builtin_expect(unusual, false)) {
      both = encode(rounding);
      both = {mend(both.first, factor.first), mend(both.second, factor.second)};
    } else {
      both = encode(Rounding::kRint);
    }
    store_codes<kBits, T>(codes + (j >> (kBits == 4)), both, lanes);
  });
}

template <class F>
CANN_INLINE void encode_any(const MxRecipe& recipe, Floats values, int64_t count, F factors_at,
                            bool has_special, uint8_t* codes, int64_t ahead) {
  values.visit([&](auto* typed) {
    is_fp4(recipe.dtype)
        ? encode_scaled<4>(recipe, typed, count, factors_at, has_special, codes, ahead)
        : encode_scaled<8>(recipe, typed, count, factors_at, has_special, codes, ahead);
  });
}

// The peak of each 32 elements, and then any valid peak up to a whole vector.
template <class T>
[[gnu::noinline]] void find_peaks(const T* values, int count, float* peaks) {
  const int whole = count / kMxBlock, rest = count % kMxBlock;
  for (int b = 0; b < whole; b += kLanes) {
    store(peaks + b, block_peaks<kMxBlock>(values + b * kMxBlock, whole - b));
  }
  if (rest == 0) return;
  T padded[kMxBlock] = {};
  std::memcpy(padded, values + whole * kMxBlock, rest * sizeof(T));
  find_peaks(padded, kMxBlock, peaks + whole);
}

// Gives every part of a longer block the peak of the whole.
void share_peaks(float* peaks, int count, int parts) {
  for (int first = 0; first < count; first += parts) {
    const int end = first + parts < count ? first + parts : count;
    int32_t most = 0;
    for (int b = first; b < end; ++b) {
      if (bit_cast<int32_t>(peaks[b]) > most) most = bit_cast<int32_t>(peaks[b]);
    }
    for (int b = first; b < end; ++b) peaks[b] = bit_cast<float>(most);
  }
}

void quantize_stretch(const MxRecipe& recipe, Floats values, int count, uint8_t* codes,
                      uint8_t* scales, int64_t ahead) {
  const int blocks = ceil_div(count, kMxBlock), parts = recipe.block_size / kMxBlock;
  alignas(64) float peaks[kStretchBlocks + kLanes], factors[kStretchBlocks];
  values.visit([&](auto* typed) { find_peaks(typed, count, peaks); });
  if (parts > 1) share_peaks(peaks, blocks, parts);

  uint8_t part_scales[kStretchBlocks];
  VecI special{};
  for_each_vector(blocks, [&](int64_t b, auto lanes) {
    const Scales chosen = scales_of(recipe, load(peaks + b));
    store_bytes((parts > 1 ? part_scales : scales) + b, chosen.bytes, lanes);
    store(factors + b, chosen.factors);
    special |= chosen.special;
  });
  for (int b = 0; parts > 1 && b < blocks; b += parts) scales[b / parts] = part_scales[b];

  const auto factors_at = [&factors](uint64_t j) CANN_INLINE_LAMBDA {
    const VecF factor = splat(factors[j / kMxBlock]);
    return Pair{factor, factor};
  };
  encode_any(recipe, values, count, factors_at, any(special), codes, ahead);
}

}  // namespace

void quantize_mx_blocks(const MxRecipe& recipe, Floats values, int64_t count, uint8_t* codes,
                        uint8_t* scales, int64_t ahead) {
  const int blocks = kStretch / recipe.block_size, step = blocks * recipe.block_size;
  values.visit([&](auto* typed) {
    for (int64_t j = 0; j < count; j += step, scales += blocks) {
      quantize_stretch(recipe, typed + j, count - j < step ? count - j : step,
                       codes + recipe.code_bytes(j), scales, ahead);
    }
  });
}

MxColumns::MxColumns(const MxRecipe& recipe, int64_t max_width)
    : recipe_(recipe),
      peaks_(round_up(max_width, 2 * kLanes)),
      factors_(round_up(max_width, 2 * kLanes)) {}

void MxColumns::start_block(int64_t width) {
  width_ = width;
  std::memset(peaks_.get(), 0, round_up(width, 2 * kLanes) * sizeof(float));
}

void MxColumns::observe(Floats row) {
  dtype_ = row.dtype;
  row.visit([width = width_, memory = peaks_.get()](auto* values) {
    using T = std::decay_t<decltype(*values)>;
    T* peaks = reinterpret_cast<T*>(memory);
    for_each_step<kPerVector<T>>(width, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
      const VecI magnitudes = load_magnitudes(values + j, lanes);
      store_raw(peaks + j, greater_magnitudes<T>(load_raw<VecI>(peaks + j), magnitudes));
    });
  });
}

void MxColumns::choose_scales(uint8_t* pairs, int slot) {
  VecI special{};
  for_each_pair(width_, [&](int64_t j, auto lanes) {
    Pair peak;
    with_float_type(dtype_, [&](auto type) {
      peak = load_even_odd(reinterpret_cast<decltype(type)*>(peaks_.get()) + j, Full{});
    });
    const Scales even = scales_of(recipe_, peak.first), odd = scales_of(recipe_, peak.second);
    const Pair factors = {even.factors, odd.factors};
    const bool even_odd = is_fp4(recipe_.dtype) || dtype_ == ACL_BF16;  // See kQuantizesEvenOdd.
    store_consecutive(&factors_[j], even_odd ? factors : interleave(factors), Full{});
    special |= even.special | odd.special;
    VecU bytes = even.bytes | odd.bytes << 16;
    if (slot == 1) bytes = bytes << 8 | load_raw<VecU>(pairs + 2 * j, doubled(lanes));
    store_raw(pairs + 2 * j, bytes, doubled(lanes));
  });
  has_special_ = any(special);
}

void MxColumns::encode(Floats row, uint8_t* codes, int64_t ahead) const {
  const auto factors_at = [factors = factors_.get()](int64_t j)
                              CANN_INLINE_LAMBDA { return load_consecutive(factors + j, Full{}); };
  encode_any(recipe_, row, width_, factors_at, has_special_, codes, ahead);
}

}  // namespace cann::CANN_ISA
