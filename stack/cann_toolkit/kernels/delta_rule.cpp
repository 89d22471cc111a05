#include "kernels/delta_rule.h"

#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// The rows of S do not depend on each other. So each is read once, and stays in float32 in the
// first-level cache for all the tokens of its sequence.
template <class T>
void run_head(const DeltaRuleArgs& args, const DeltaRuleArgs::Sequence& sequence, int64_t head) {
  const int64_t width = args.state.columns(), key_head = head / (args.heads / args.key_heads);
  const auto state_row = [&](int64_t slot, int64_t i) {
    return (slot * args.heads + head) * args.value_size + i;
  };
  const Scratch<float> memory(width);
  float* const row = memory.get();
  RowReader<T> reader(args.state);
  RowWriter<T> writer(args.state);
  for (int64_t i = 0; i < args.value_size; ++i) {
    const T* initial = reader(state_row(sequence.initial_slot, i));
    for_each_vector(
        width, [=](int64_t j, auto lanes) { store(row + j, load(initial + j, lanes), lanes); });
    for (int64_t token = sequence.first; token < sequence.first + sequence.length; ++token) {
      const int64_t at = token * args.heads + head;
      const int64_t key_start = (token * args.key_heads + key_head) * width;
      const float *key = args.key + key_start, *query = args.query + key_start;
      const float* decay = args.decay + at * width;
      const float recalled = accumulate(width, [=](VecF sum, int64_t j, auto lanes) {
        const VecF decayed = load(row + j, lanes) * load(decay + j, lanes);
        store(row + j, decayed, lanes);
        return fma(decayed, load(key + j, lanes), sum);
      });
      const float step = args.beta[at] * (args.value[at * args.value_size + i] - recalled);
      T* const stored = writer(state_row(args.slots[token], i));
      const float answer = accumulate(width, [=](VecF sum, int64_t j, auto lanes) {
        const VecF updated = fma(load(key + j, lanes), step, load(row + j, lanes));
        store(row + j, updated, lanes);
        store(stored + j, updated, lanes);
        return fma(updated, load(query + j, lanes), sum);
      });
      args.out[at * args.value_size + i] = answer * args.scale;
    }
  }
}

}  // namespace

void delta_rule(const DeltaRuleArgs& args) {
  const int64_t tasks = args.sequences.size() * args.heads;
  parallel_rows(tasks, args.value_size * args.state.columns(), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const DeltaRuleArgs::Sequence& sequence = args.sequences[task / args.heads];
      const int64_t head = task % args.heads;
      args.state.dtype() == ACL_FLOAT ? run_head<float>(args, sequence, head)
                                      : run_head<BFloat16>(args, sequence, head);
    }
  });
}

}  // namespace cann::CANN_ISA
