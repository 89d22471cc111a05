// An activation is one long chain of dependent instructions, and a CPU holds too few of those at
// once to keep its units busy. Cut in two, with the first half some steps ahead of the second, it
// runs up to a third faster.
#pragma once

#include <type_traits>

#include "simd/loop.h"

namespace cann::CANN_ISA {

inline constexpr int kPairStep = 2 * kLanes;

// Both halves in one loop, so that the divider works beside the other units.
template <class Start, class Finish>
CANN_INLINE void run_stages_together(uint64_t steps, Start& start, Finish& finish) {
  constexpr int kLead = 4;
  decltype(start(0, Full{})) carried[kLead];
  for (uint64_t i = 0; i < steps && i < kLead; ++i) carried[i] = start(i * kPairStep, Full{});
  for (uint64_t i = 0; i < steps; ++i) {
    finish(i * kPairStep, Full{}, carried[i % kLead]);
    if (i + kLead < steps) carried[i % kLead] = start((i + kLead) * kPairStep, Full{});
  }
}

// A loop for each half, which then needs registers for its own constants alone.
template <class Start, class Finish>
CANN_INLINE void run_stages_in_turn(int64_t steps, Start& start, Finish& finish) {
  constexpr int kBatch = 16;
  decltype(start(0, Full{})) carried[kBatch];
  for (int64_t j = 0; steps > 0; steps -= kBatch) {
    const int64_t batch = steps < kBatch ? steps : kBatch;
    for (int64_t i = 0; i < batch; ++i) carried[i] = start(j + i * kPairStep, Full{});
    for (int64_t i = 0; i < batch; ++i, j += kPairStep) finish(j, Full{}, carried[i]);
  }
}

// As for_each_pair, but calls finish(j, lanes, start(j, lanes)), the starts some way ahead.
template <class Start, class Finish>
[[gnu::flatten]] CANN_INLINE void for_each_pair_in_stages(int64_t count, Start start,
                                                          Finish finish) {
  if constexpr (kLanes == 16) {
    run_stages_together(count / kPairStep, start, finish);
  } else {
    run_stages_in_turn(count / kPairStep, start, finish);
  }
  const int64_t j = count - count % kPairStep;
  if (j == count) return;
  const Partial lanes{static_cast<int>(count - j)};
  finish(j, lanes, start(j, lanes));
}

// What the start gives for the two vectors of a Pair.
template <class Carried>
struct ForPair {
  Carried first, second;
};

// A formula of a gate and a linear half: finish(start(gate, up), [grad_y,] gate, up).
template <class Start, class Finish>
struct Stages {
  CANN_INLINE Stages(Start first, Finish second) : start(first), finish(second) {}

  CANN_INLINE auto start_pair(Pair gate, Pair up) const {
    const auto first = start(gate.first, up.first);
    return ForPair<std::remove_const_t<decltype(first)>>{first, start(gate.second, up.second)};
  }

  Start start;
  Finish finish;
};

template <class Start, class Finish>
CANN_INLINE Stages<Start, Finish> as_stages(Stages<Start, Finish> formula) {
  return formula;
}

// A formula in one piece, which does all its work in the second stage.
template <class F>
CANN_INLINE auto as_stages(F formula) {
  return Stages([](VecF, VecF) { return 0; },
                [formula](int, auto... values) { return formula(values...); });
}

}  // namespace cann::CANN_ISA
