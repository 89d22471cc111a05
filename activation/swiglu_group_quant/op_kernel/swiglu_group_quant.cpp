#include "swiglu_group_quant.h"

#include "kernels/row_groups.h"
#include "kernels/scaled_cast.h"
#include "kernels/swiglu_tile.h"
#include "opdev/device.h"
#include "simd/minifloat.h"
#include "simd/packing.h"
#include "simd/peaks.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using Mode = SwigluQuantMode;

// No value is above this in magnitude, and it is not finite if any value is not. It costs no
// exponential, and seldom reaches the peak that a group has had so far.
template <class T>
[[gnu::noinline, gnu::flatten]] float bound_of(GatedStretch<T> x, SwigluFormula f) {
  VecI most{};
  x.for_each([&](int64_t, auto, Pair gate, Pair up) CANN_INLINE_LAMBDA {
    f.clamp_halves(gate, up);
    const Pair product = gate * up;
    most = max(most, max((VecI)abs(product.first), (VecI)abs(product.second)));
  });
  return __builtin_fabsf(bit_cast<float>(max_of_lanes(most)) * f.weight);
}

// One thread's reading of x and writing of y_origin.
template <class T, class Value>
class Activation {
 public:
  explicit Activation(const SwigluQuantArgs& args)
      : args_(args), x_(args.x, Halves::kGateFirst), origin_(args.origin, kTile) {}

  const Value* operator()(int64_t row, int64_t j, int64_t n) {
    T* origin = args_.origin ? origin_(row, j, n) : nullptr;
    swiglu_tile(x_(row, j, n), formula(row), origin, tile_);
    return tile_;
  }

  // Whether a value of the tile may reach `peak` in magnitude, or be NaN.
  bool may_reach(int64_t row, int64_t j, int64_t n, float peak) {
    return !(bound_of(x_(row, j, n), formula(row)) < peak);
  }

 private:
  SwigluFormula formula(int64_t row) const {
    const float weight = args_.weight ? float_at(args_.weight, row) : 1.0f;
    return SwigluFormula::of(args_.limit, args_.alpha, args_.bias, weight,
                             args_.mode == Mode::kMxV2 && args_.weight);
  }

  const SwigluQuantArgs& args_;
  GatedReader<T> x_;
  RowWriter<T> origin_;
  alignas(64) Value tile_[kTile];
};

template <class T, class Value>
void quantize_to_mx(const SwigluQuantArgs& args, int64_t rows) {
  parallel_pieces(rows, args.x.columns() / 2, false, [&](const Pieces& pieces) {
    Activation<T, Value> activation(args);
    MxRowWriter write(args.recipe, args.y, kTile);
    for_each_tile(pieces,
                  [&](int64_t t, int64_t j, int64_t n) { write(t, j, activation(t, j, n), n); });
  });
}

constexpr int kBlock = kSwigluQuantBlock;

[[gnu::cold]] float finite_peak(const float* block) {
  return max_magnitude(kBlock, [&](int64_t j, auto lanes) {
    const VecF value = load(block + j, lanes);
    return abs(value) < kInfinity ? value : VecF{};
  });
}

// In mode 0 the cast does not saturate what is not finite.
[[gnu::cold]] void encode_non_finite(const float* values, int count, aclDataType dtype,
                                     uint8_t* codes) {
  const uint8_t infinity = dtype == ACL_FLOAT8_E5M2 ? 0x7C : 0x7F;
  for (int j = 0; j < count; ++j) {
    if (values[j] != values[j]) codes[j] = 0x7F;
    if (values[j] == kInfinity) codes[j] = infinity;
    if (values[j] == -kInfinity) codes[j] = infinity | 0x80;
  }
}

void quantize_blocks(const SwigluQuantArgs& args, const float* values, int count, uint8_t* codes,
                     float* scales) {
  const MinifloatFormat format = minifloat_format(args.recipe.dtype);
  const int blocks = count / kBlock;
  alignas(64) float factors[kTile / kBlock];
  bool finite = true;
  for_each_vector(blocks, [&](int64_t b, auto lanes) {
    VecF peak = block_peaks<kBlock>(values + b * kBlock, blocks - b);
    if (any(!(peak < kInfinity))) {
      finite = false;
      for (int i = 0; i < kLanes && b + i < blocks; ++i)
        peak[i] = finite_peak(values + (b + i) * kBlock);
    }
    peak = at_least(peak, kSwigluLeastBlockPeak);
    VecF scale = peak * (1.0f / format.largest);
    if (args.round_scale) scale = decode_e8m0(encode_e8m0_up(scale));
    store(scales + b, scale, lanes);
    store(factors + b, args.round_scale ? 1.0f / scale : format.largest / peak);
  });
  const MinifloatEncoder encoder(format);
  for (int j = 0; j < count; j += 2 * kLanes) {
    const Pair scaled =
        load_consecutive(values + j, Full{}) * factors[static_cast<unsigned>(j) / kBlock];
    store_codes<8, float>(
        codes + j, {encoder.encode_number(scaled.first), encoder.encode_number(scaled.second)},
        Full{});
  }
  if (!finite) encode_non_finite(values, count, args.recipe.dtype, codes);
}

template <class T>
void quantize_to_blocks(const SwigluQuantArgs& args, int64_t rows) {
  parallel_pieces(rows, args.x.columns() / 2, false, [&](const Pieces& pieces) {
    Activation<T, float> activation(args);
    RowWriter<uint8_t> codes(args.y.codes, kTile);
    RowWriter<float> scales(args.y.scales, kTile / kBlock);
    for_each_tile(pieces, [&](int64_t t, int64_t j, int64_t n) {
      quantize_blocks(args, activation(t, j, n), n, codes(t, j, n),
                      scales(t, j / kBlock, n / kBlock));
    });
  });
}

template <class T>
void find_group_peaks(const SwigluQuantArgs& args, const RowGroups& groups, float* peaks) {
  parallel_pieces(groups.covered_rows(), args.x.columns() / 2, false, [&](const Pieces& pieces) {
    Activation<T, float> activation(args);
    int64_t group = -1;
    float peak = 0;
    for_each_tile(pieces, [&](int64_t t, int64_t j, int64_t n) {
      if (group < 0 || t >= groups.end(group)) group = groups.group_of(t), peak = 0;
      if (!activation.may_reach(t, j, n, peak)) return;
      peak = greater_peak(peak, peak_of(activation(t, j, n), n));
      raise_shared_peak(peaks[group], peak);
    });
  });
}

// Writes y_scale, and turns the peak of each group into its factor.
void choose_dynamic_factors(const SwigluQuantArgs& args, const RowGroups& groups, float* peaks) {
  for (int64_t g = 0; g < groups.count(); ++g) {
    const float peak = greater_peak(peaks[g], 1e-8f), scale = peak / args.dst_type_max;
    float& stored = args.y.scales.at<float>(g);
    stored = scale;
    if (groups.start(g) == groups.end(g))
      std::memset(&stored, undefined_byte(ACL_FLOAT), sizeof stored);
    peaks[g] = args.counts ? args.dst_type_max / peak : 1.0f / scale;
  }
}

template <class T>
void quantize_to_hifloat8(const SwigluQuantArgs& args) {
  const RowGroups groups = RowGroups::from_counts(args.counts, args.x.rows());
  const int64_t covered = groups.covered_rows();
  const bool dynamic = args.mode == Mode::kDynamic;
  Scratch<float> factors(groups.count());
  for (int64_t g = 0; g < groups.count(); ++g)
    factors[g] = dynamic ? 0 : args.y.scales.at<float>(g);
  if (dynamic) {
    find_group_peaks<T>(args, groups, factors.get());
    choose_dynamic_factors(args, groups, factors.get());
  }
  const int64_t rows = args.origin ? args.x.rows() : covered;
  parallel_pieces(rows, args.x.columns() / 2, false, [&](const Pieces& pieces) {
    Activation<T, float> activation(args);
    RowWriter<uint8_t> codes(args.y.codes, kTile);
    for_each_tile(pieces, [&](int64_t t, int64_t j, int64_t n) {
      const float* values = activation(t, j, n);
      if (t >= covered) return;
      scaled_cast(values, n, Scaling::times(factors[groups.group_of(t)]), ACL_HIFLOAT8,
                  codes(t, j, n));
    });
  });
  args.y.codes.fill_rows(covered, args.x.rows(), 0);
}

}  // namespace

void swiglu_group_quant(const SwigluQuantArgs& args) {
  if (args.mode == Mode::kStatic || args.mode == Mode::kDynamic) {
    return with_float_type(args.x.dtype(),
                           [&](auto type) { quantize_to_hifloat8<decltype(type)>(args); });
  }
  const int64_t live = live_rows(args.counts, args.x.rows());
  with_16_bit_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    if (args.mode == Mode::kBlock) return quantize_to_blocks<T>(args, live);
    const bool rounds = args.mode == Mode::kMxV2 || is_fp4(args.recipe.dtype);
    rounds ? quantize_to_mx<T, T>(args, live) : quantize_to_mx<T, float>(args, live);
  });
  for (const Matrix* output : {&args.y.codes, &args.y.scales, &args.origin}) {
    leave_undefined(*output, live);
  }
}

}  // namespace cann::CANN_ISA
