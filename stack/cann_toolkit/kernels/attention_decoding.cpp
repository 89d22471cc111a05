// One query at a time, with its keys in the lanes. A task takes a part of the keys for all heads,
// so it reads the cache in the order of its memory, and the heads of a group share each read. The
// parts depend only on the query's own keys, and so do the bits of its result.
#include "kernels/attention_decoding.h"

#include <algorithm>

#include "kernels/attention_rows.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kRun = StoredRows::kCount;
// A part is long enough to be worth its sums, and the parts are few enough to merge cheaply.
constexpr int64_t kLeastPartKeys = 256, kMostParts = 16;

struct Part {
  const AttentionSequence* sequence;
  int64_t query;
  Span keys;
  int64_t parts;  // In the first part of a query, how many it has. Otherwise 0.
};

// The softmax over one part, for each head: the greatest score, exp(score - greatest) added up by
// place in a run, and the values weighted by that.
class PartSums {
 public:
  static int64_t size(const AttentionArgs& args) {
    return args.heads() * (stride_of(args) + kRun) + round_up(args.heads(), kDotLanes);
  }
  PartSums(const AttentionArgs& args, float* memory)
      : memory_(memory), heads_(args.heads()), stride_(stride_of(args)) {}

  float* values(int64_t head) const { return memory_ + head * stride_; }
  float* weights(int64_t head) const { return values(heads_) + head * kRun; }
  float& most(int64_t head) const { return weights(heads_)[head]; }

  void clear() const {
    std::fill(memory_, weights(heads_), 0.0f);
    std::fill_n(&most(0), heads_, -kMaxFloat);  // Finite, so that a hidden row gives no NaN.
  }

  void raise_most(int64_t head, float raised) const {
    const VecF shrink = exp(splat(most(head) - raised));
    most(head) = raised;
    float *const sums = values(head), *const totals = weights(head);
    for (int64_t j = 0; j < stride_; j += kLanes) store(sums + j, load(sums + j) * shrink);
    for (int64_t j = 0; j < kRun; j += kLanes) store(totals + j, load(totals + j) * shrink);
  }

  void add(int64_t head, const PartSums& other) const {
    if (other.most(head) > most(head)) raise_most(head, other.most(head));
    const VecF shrink = exp(splat(other.most(head) - most(head)));
    const auto add_row = [&](float* to, const float* from, int64_t count) {
      for (int64_t j = 0; j < count; j += kLanes)
        store(to + j, fma(load(from + j), shrink, load(to + j)));
    };
    add_row(values(head), other.values(head), stride_);
    add_row(weights(head), other.weights(head), kRun);
  }

 private:
  static int64_t stride_of(const AttentionArgs& args) {
    return round_up(args.value_features(), kSumsGranule);
  }

  float* memory_;
  int64_t heads_, stride_;
};

class PartWorker {
 public:
  PartWorker(const AttentionArgs& args, const Part& part, PartSums sums)
      : args_(args),
        part_(part),
        sums_(sums),
        keys_(args, *part.sequence, TokenRows::kKeys),
        values_(args, *part.sequence, TokenRows::kValues),
        shift_(by_head(args.shift)),
        mask_(by_head(args.mask)) {}

  void attend() {
    read_queries();
    sums_.clear();
    const int64_t end = part_.keys.start + part_.keys.count;
    for (int64_t first = part_.keys.start; first < end; first += kRun) {
      keys_.move_to(first, end);
      values_.move_to(first, end);
      add_run({first, std::min(kRun, end - first)});
    }
  }

 private:
  // This query's [heads, keys] of a tensor that has a value for each score.
  Matrix by_head(const Tensor& tensor) const {
    return tensor ? Matrix(tensor.selected(0, part_.sequence->batch).selected(1, part_.query))
                  : Matrix();
  }

  void read_queries() {
    const TokenRows rows(args_, *part_.sequence, TokenRows::kQueries);
    std::fill_n(queries_.get(), args_.heads() * keys_.depth(), 0.0f);
    for (int64_t head = 0; head < args_.heads(); ++head) {
      rows.widen_row(part_.query, head, {0, rows.features()}, &queries_[head * keys_.depth()]);
    }
  }

  void add_run(Span keys) {
    const int64_t group = args_.heads_per_key_head(), key_heads = args_.key.shape[1];
    for (int64_t g = 0; g < key_heads; ++g) {
      dot_rows(&queries_[g * group * keys_.depth()], group, keys_.depth(), keys_.dtype(),
               keys_.of_head(g), &scores_[g * group * kRun]);
    }
    for (int64_t head = 0; head < args_.heads(); ++head) {
      finish_scores(head, keys);
      exponentiate(head);
      values_.fetch_next(head);  // Or memory would be idle during the softmax.
    }
    for (int64_t g = 0; g < key_heads; ++g) {
      add_weighted_rows(&scores_[g * group * kRun], group, args_.value_features(), values_.dtype(),
                        values_.of_head(g), keys.count, sums_.values(g * group));
    }
  }

  void finish_scores(int64_t head, Span keys) {
    float* const scores = &scores_[head * kRun];
    if (shift_) widen_elements(shift_, head, keys, shifts_);
    if (mask_) mask_.gather(head, keys.start, keys.count, hidden_);
    const float shift_scale = args_.shifts_scaled_scores ? 1 : args_.scale;
    for (int32_t k = 0; k < kRun; k += kLanes) {
      VecF score = load(scores + k) * args_.scale;
      if (shift_) score = fma(load(shifts_ + k), shift_scale, score);
      if (mask_) score = load(hidden_ + k) != 0 ? splat(-kInfinity) : score;
      store(scores + k,
            lane_index() + k < static_cast<int32_t>(keys.count) ? score : splat(-kInfinity));
    }
  }

  void exponentiate(int64_t head) {
    float *const scores = &scores_[head * kRun], *const totals = sums_.weights(head);
    VecF most = splat(sums_.most(head));
    for (int64_t k = 0; k < kRun; k += kLanes) most = max(load(scores + k), most);
    if (any(most != sums_.most(head))) sums_.raise_most(head, max_of_lanes(most));
    for (int64_t k = 0; k < kRun; k += kLanes) {
      const VecF weight = exp(load(scores + k) - sums_.most(head));
      store(scores + k, weight);
      store(totals + k, load(totals + k) + weight);
    }
  }

  const AttentionArgs& args_;
  const Part& part_;
  const PartSums sums_;
  TokenRun keys_, values_;
  const Matrix shift_, mask_;
  Scratch<float> queries_{args_.heads() * keys_.depth()}, scores_{args_.heads() * kRun};
  float shifts_[kRun] = {};
  int8_t hidden_[kRun] = {};
};

// Calls visit(part) for the parts of each query in order. A query that sees no key has an empty
// one.
void for_each_part(const AttentionArgs& args, FunctionRef<void(const Part&)> visit) {
  for (const AttentionSequence& sequence : args.sequences) {
    if (!is_decoded(args, sequence)) continue;
    for (int64_t query = 0; query < sequence.queries; ++query) {
      const int64_t own = query + args.diagonal(sequence);
      const int64_t first = std::clamp<int64_t>(own - args.back, 0, sequence.keys);
      const int64_t end = std::clamp(own + args.ahead + 1, first, sequence.keys);
      const int64_t parts = std::clamp<int64_t>((end - first) / kLeastPartKeys, 1, kMostParts);
      const int64_t length = round_up(ceil_div(end - first, parts), kRun);
      for (int64_t i = 0; i < parts; ++i) {
        const int64_t start = std::min(first + i * length, end);
        visit({&sequence, query, {start, std::min(length, end - start)}, i == 0 ? parts : 0});
      }
    }
  }
}

void merge_and_store(const AttentionArgs& args, const Part& first, float* memory) {
  const PartSums sums(args, memory);
  for (int64_t head = 0; head < args.heads(); ++head) {
    for (int64_t i = 1; i < first.parts; ++i)
      sums.add(head, PartSums(args, memory + i * PartSums::size(args)));
    const float total = accumulate(kRun, [&](VecF sum, int64_t j, auto lanes) {
      return sum + load(sums.weights(head) + j, lanes);
    });
    const float factor =
        finish_softmax(args, *first.sequence, head, first.query, sums.most(head), total);
    store_result_row(args, *first.sequence, head, first.query, sums.values(head), factor);
  }
}

}  // namespace

void decode_short_sequences(const AttentionArgs& args) {
  int64_t count = 0, keys = 0;
  for_each_part(args, [&](const Part&) { ++count; });
  if (count == 0 || args.heads() == 0) return;
  const Scratch<Part> parts(count);
  count = 0;
  for_each_part(args, [&](const Part& part) {
    parts[count++] = part;
    keys += part.keys.count;
  });

  const int64_t size = PartSums::size(args);
  const Scratch<float> sums(count * size);
  const bool small = keys * args.heads() * args.features() < 8 * kElementsPerThread;
  parallel_ranges(count, small ? 1 : static_cast<int>(std::min<int64_t>(count, thread_count())),
                  [&](NextTask next) {
                    for (int64_t i; (i = next()) >= 0;)
                      PartWorker(args, parts[i], PartSums(args, &sums[i * size])).attend();
                  });
  parallel_rows(count, size, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (parts[i].parts > 0) merge_and_store(args, parts[i], &sums[i * size]);
    }
  });
}

}  // namespace cann::CANN_ISA
