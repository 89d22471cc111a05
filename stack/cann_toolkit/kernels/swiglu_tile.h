// A tile of SwiGLU, for the operators that go on to quantise it.
#pragma once

#include "kernels/tiles.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {

struct SwigluFormula {
  // Adding a bias of -0 changes nothing, not even the sign of a zero.
  static SwigluFormula of(float limit, float alpha, float bias, float weight,
                          bool rounds_before_weight) {
    const bool shifts = alpha != 1 || bias != 0;
    return {limit,     alpha,  bias == 0 ? -0.0f : bias, weight,
            limit > 0, shifts, rounds_before_weight};
  }

  float limit, alpha, bias, weight;
  bool clamps, shifts;  // Whether the limit, and whether alpha or bias, does anything.
  bool rounds_before_weight;

  CANN_INLINE void clamp_halves(Pair& gate, Pair& up) const {
    if (!clamps) return;
    gate = {at_most(gate.first, limit), at_most(gate.second, limit)};
    up = {clamp(up.first, -limit, limit), clamp(up.second, -limit, limit)};
  }
};

// The values to quantise go to the tile: as floats with no -0, or rounded to T.
template <class T, class Value>
[[gnu::noinline, gnu::flatten]] void swiglu_tile(GatedStretch<T> x, SwigluFormula f, T* origin,
                                                 Value* tile) {
  constexpr bool kRounds = std::is_same_v<Value, T> && sizeof(T) == 2;
  const auto divisors = [&](Pair gate, Pair up) CANN_INLINE_LAMBDA {
    f.clamp_halves(gate, up);
    if (kRounds && f.shifts) gate = gate * f.alpha;
    return Pair{sigmoid_divisor<T>(gate.first), sigmoid_divisor<T>(gate.second)};
  };
  x.for_each(divisors,
             [&](int64_t j, auto lanes, Pair divisor, Pair gate, Pair up) CANN_INLINE_LAMBDA {
               f.clamp_halves(gate, up);
               if (kRounds && f.shifts) up = up + splat_pair(f.bias);
               Pair a = Pair{gate.first / divisor.first, gate.second / divisor.second} * up;
               if (origin) store_pair(origin + j, a, lanes);
               if (kRounds && f.rounds_before_weight)
                 a = {round_to<T>(a.first), round_to<T>(a.second)};
               store_pair_from<T>(tile + j, kRounds ? a * f.weight : a * f.weight + Pair{}, Full{});
             });
}

}  // namespace cann::CANN_ISA
