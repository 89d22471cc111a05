#include "kernels/gating.h"

#include <algorithm>

#include "kernels/float_rows.h"
#include "kernels/indices.h"
#include "kernels/softmax_row.h"

namespace cann::CANN_ISA {
namespace {

// A key is an integer that orders as its float does, with NaN above all. This one is below all.
constexpr int32_t kTaken = INT32_MIN;

CANN_INLINE VecI keys_of(VecF scores) {
  const VecI bits = (VecI)(scores + 0.0f);  // -0 becomes +0.
  return scores == scores ? bits ^ (bits >> 31 & INT32_MAX) : splat(INT32_MAX);
}

CANN_INLINE VecF scores_of(VecI keys) { return (VecF)(keys ^ (keys >> 31 & INT32_MAX)); }

// The first place of the greatest key.
int32_t best_place(const int32_t* keys, int64_t count) {
  VecI best = splat(kTaken), starts{};
  for_each_vector(count, [&](int64_t j, auto lanes) {
    const VecI key = where_covered(lanes, load_raw<VecI>(keys + j, lanes), splat(kTaken));
    starts = key > best ? splat(static_cast<int32_t>(j)) : starts;
    best = max(best, key);
  });
  return -max_of_lanes(best == max_of_lanes(best) ? -(starts + lane_index()) : splat(kTaken));
}

// The key of a group's score.
int32_t group_key(const int32_t* keys, int64_t count, bool scores_two) {
  VecI best = splat(kTaken), second = best;
  for_each_vector(count, [&](int64_t j, auto lanes) {
    const VecI key = where_covered(lanes, load_raw<VecI>(keys + j, lanes), splat(kTaken));
    second = max(second, min(best, key));
    best = max(best, key);
  });
  const VecI top = splat(max_of_lanes(best));
  if (!scores_two) return top[0];
  // One lane that holds the best gives way to its second.
  const int32_t lane = max_of_lanes(best == top ? lane_index() : VecI{});
  const VecI next = splat(max_of_lanes(lane_index() == lane ? second : best));
  return keys_of(scores_of(top) + scores_of(next))[0];
}

// Each thread makes its own.
class Gate {
 public:
  explicit Gate(const GatingArgs& args)
      : args_(args),
        count_(args.logits.columns()),
        k_(args.experts.columns()),
        p_(count_),
        bias_(count_),
        weights_(k_),
        keys_(count_),
        group_keys_(args.groups) {
    std::fill_n(bias_.get(), count_, 0.0f);
    if (args.bias) read_row(args.bias, 0, bias_.get());
  }

  void operator()(int64_t token) {
    score(token);
    if (args_.probabilities) write_row(args_.probabilities, token, p_.get());
    if (args_.kept_groups < args_.groups) drop_groups();
    float total = 0;
    for (int64_t j = 0; j < k_; ++j) {
      const int32_t expert =
          args_.expert_table ? listed_expert(token, j) : best_place(keys_.get(), count_);
      keys_[expert] = kTaken;
      args_.experts.at<int32_t>(token, j) = expert;
      weights_[j] = p_[expert];
      total += p_[expert];
    }
    const float divisor = args_.normalizes ? total + args_.epsilon : 1.0f;
    for_each_vector(k_, [&](int64_t j, auto lanes) {
      store(&weights_[j], load(&weights_[j], lanes) / divisor, lanes);
    });
    write_row(args_.weights, token, weights_.get(), args_.factor);
  }

 private:
  void score(int64_t token) {
    float* p = p_.get();
    read_row(args_.logits, token, p);
    const bool uses_sigmoid = args_.uses_sigmoid;
    const float share =
        uses_sigmoid ? 1.0f : 1.0f / store_softmax_weights(p, count_, row_maximum(p, count_), p);
    for_each_vector(count_, [=, keys = keys_.get(), bias = bias_.get()](int64_t j, auto lanes) {
      const VecF value = load(p + j, lanes);
      const VecF probability = uses_sigmoid ? sigmoid(value) : value * share;
      store(p + j, probability, lanes);
      store_raw(keys + j, keys_of(probability + load(bias + j, lanes)), lanes);
    });
  }

  void drop_groups() {
    const int64_t size = count_ / args_.groups;
    for (int64_t g = 0; g < args_.groups; ++g) {
      group_keys_[g] = group_key(&keys_[g * size], size, args_.scores_two);
    }
    for (int64_t kept = 0; kept < args_.kept_groups; ++kept) {
      group_keys_[best_place(group_keys_.get(), args_.groups)] = kTaken;
    }
    for (int64_t g = 0; g < args_.groups; ++g) {
      if (group_keys_[g] == kTaken) continue;
      for_each_vector(size, [keys = &keys_[g * size]](int64_t j, auto lanes) {
        store_raw(keys + j, splat(kTaken), lanes);
      });
    }
  }

  int32_t listed_expert(int64_t token, int64_t j) const {
    const Matrix& table = args_.expert_table;
    const int64_t id = index_within(index_at(args_.token_ids, token), 0, table.rows(), "input_ids");
    return index_within(index_at(table, id, j), 0, count_, "tid2eid");
  }

  const GatingArgs& args_;
  const int64_t count_, k_;
  Scratch<float> p_, bias_, weights_;
  Scratch<int32_t> keys_, group_keys_;
};

}  // namespace

void choose_experts(const GatingArgs& args) {
  const int64_t work = args.logits.columns() * args.experts.columns();
  parallel_rows(args.logits.rows(), work, [&](int64_t begin, int64_t end) {
    Gate gate(args);
    for (int64_t token = begin; token < end; ++token) gate(token);
  });
}

}  // namespace cann::CANN_ISA
