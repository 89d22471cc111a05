// aclnnRecurrentGatedDeltaRule. kernels/delta_rule.h has its formula.
#include <unordered_map>

#include "kernels/delta_rule.h"
#include "opapi/standard/formula.h"
#include "ops/node.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

// A card's limits.
constexpr int64_t kMostHeads = 256, kMostFeatures = 512, kMostTokens = 8;

// The lengths and slots are data, so the second phase checks them, before it writes anything.
std::vector<DeltaRuleArgs::Sequence> read_sequences(const Tensor& lengths, const Tensor& slots,
                                                    const Tensor& accepted, int64_t slot_count) {
  const int32_t* const slot_of = ops::data_of<int32_t>(slots);
  std::vector<DeltaRuleArgs::Sequence> sequences;
  std::unordered_map<int32_t, int64_t> owners;
  int64_t first = 0;
  for (int64_t i = 0; i < lengths.numel(); ++i) {
    const int64_t length = ops::data_of<int32_t>(lengths)[i];
    const int64_t resumed = accepted ? ops::data_of<int32_t>(accepted)[i] : 1;
    require(length >= 1 && length <= kMostTokens, kInvalid, "actualSeqLengths holds ", length,
            ", but each must be from 1 to ", kMostTokens);
    require(first + length <= slots.numel(), kInvalid, "actualSeqLengths adds up to more than the ",
            slots.numel(), " tokens");
    require(resumed >= 1 && resumed <= length, kInvalid, "numAcceptedTokens holds ", resumed,
            ", but that sequence has ", length, " tokens");
    for (int64_t token = first; token < first + length; ++token) {
      const int32_t slot = slot_of[token];
      require(slot >= 0 && slot < slot_count, kInvalid, "ssmStateIndices holds ", slot,
              ", but stateRef has ", slot_count, " slots");
      require(owners.emplace(slot, i).first->second == i, kInvalid, "ssmStateIndices gives slot ",
              slot, " to two sequences");
    }
    sequences.push_back({first, length, slot_of[first + resumed - 1]});
    first += length;
  }
  require(first == slots.numel(), kInvalid, "actualSeqLengths adds up to ", first,
          ", but there are ", slots.numel(), " tokens");
  return sequences;
}

void require_heads(const Tensor& x) {
  x.require_rank(3, 3);
  x.require_not_empty();
  x.require_that(x.shape[1] <= kMostHeads && x.shape[2] <= kMostFeatures, kInvalid,
                 "it may have at most ", kMostHeads, " heads of ", kMostFeatures, " features");
}

}  // namespace

void RecurrentGatedDeltaRule(Program& program, const Tensor& query, const Tensor& key,
                             const Tensor& value, const Tensor& beta, const Tensor& state,
                             const Tensor& lengths, const Tensor& slots, const Tensor& g,
                             const Tensor& gk, const Tensor& accepted, float scale,
                             const Tensor& out) {
  for (const Tensor* x : {&query, &key, &value, &beta, &out}) x->require_dtype({ACL_BF16});
  for (const Tensor* x : {&lengths, &slots, &accepted}) x->require_dtype({ACL_INT32});
  for (const Tensor* x : {&g, &gk}) x->require_dtype({ACL_FLOAT});
  state.require_dtype({ACL_BF16, ACL_FLOAT});
  require_heads(query);
  require_heads(value);
  const int64_t tokens = query.shape[0], heads = value.shape[1];
  const Shape decay_shape{tokens, heads, query.shape[2]};
  key.require_shape(query.shape);
  value.require_that(value.shape[0] == tokens && heads % query.shape[1] == 0, kInvalid,
                     "it needs the tokens of query, and a multiple of its heads: ", query.shape);
  state.require_rank(4, 4);
  state.require_shape({state.shape[0], heads, value.shape[2], query.shape[2]});
  beta.require_shape({tokens, heads});
  g.require_shape({tokens, heads});
  gk.require_shape(decay_shape);
  slots.require_shape({tokens});
  lengths.require_rank(1, 1);
  accepted.require_shape(lengths.shape);

  const Term of_head = g ? Term(g.split(1, heads)) : Term(0.0);
  const Tensor decay = evaluate(program, {"Exp", {gk ? of_head + gk : of_head}}, ACL_FLOAT);
  const Tensor result = program.temporary(value.shape, ACL_FLOAT);
  const auto floats = [&](const Tensor& x) { return program.cast(x, ACL_FLOAT); };
  enum { kQuery, kKey, kDecay, kValue, kBeta, kOut, kState, kLengths, kSlots, kAccepted };
  program.add_step(
      {floats(query), floats(key), program.dense(decay.expanded(decay_shape)), floats(value),
       floats(beta), result, state, program.dense(lengths), program.dense(slots),
       program.dense(accepted)},
      [scale](const Tensors& bound) {
        const auto data = [&](int index) { return ops::data_of<float>(bound[index]); };
        const Tensor& states = bound[kState];
        dispatch::delta_rule(
            {read_sequences(bound[kLengths], bound[kSlots], bound[kAccepted], states.shape[0]),
             ops::data_of<int32_t>(bound[kSlots]), bound[kKey].shape[1], states.shape[1],
             states.shape[2], data(kQuery), data(kKey), data(kDecay), data(kValue), data(kBeta),
             data(kOut), Matrix(states), scale});
      });
  program.store(result, out);
}

}  // namespace cann::standard
