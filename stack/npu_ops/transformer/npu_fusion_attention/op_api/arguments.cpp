#include "arguments.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "common/numbers.h"
#include "kernels/attention_checks.h"

namespace cann {
namespace {

constexpr int64_t kMaxFeatures = 768;
constexpr int64_t kCompressedMaskSize = 2048;
constexpr int64_t kUnbounded = AttentionArgs::kUnbounded;

std::string_view layout_of(const AttentionRequest& request) {
  require(request.layout != nullptr, kNullArgument, "input_layout is null");
  for (std::string_view known : {"BSH", "SBH", "BSND", "BNSD", "TND"}) {
    if (known == request.layout) return known;
  }
  fail(kInvalid, "input_layout is '", request.layout,
       "', but it must be BSH, SBH, BSND, BNSD or TND");
}

void check_operands(const AttentionRequest& request, AttentionArgs& args) {
  const Tensor query = input(request.query, "query"), key = input(request.key, "key");
  const Tensor value = input(request.value, "value");
  const std::string_view layout = layout_of(request);
  query.require_dtype(kFloatTypes);
  key.require_dtype_of(query);
  value.require_dtype_of(query);
  require(request.heads > 0, kInvalid, "head_num is ", request.heads, ", but it must be positive");

  args.query = as_heads(query, layout, request.heads);
  const int64_t features = args.query.shape[3];
  query.require_that(args.heads() == request.heads, kInvalid, "head_num is ", request.heads);
  query.require_that(features > 0 && features <= kMaxFeatures, kInvalid, "a head must have 1 to ",
                     kMaxFeatures, " features");
  key.require_rank(layout.size(), layout.size());
  args.key = as_heads(key, layout, std::max<int64_t>(key.shape[-1] / features, 1));
  const int64_t key_heads = args.key.shape[1];
  key.require_that(args.key.shape[0] == args.query.shape[0] && args.key.shape[3] == features,
                   kInvalid, "its batch and the size of a head must be those of query, ",
                   query.shape);
  key.require_that(key_heads > 0 && request.heads % key_heads == 0, kInvalid,
                   "its number of heads must divide head_num, ", request.heads);
  args.value = as_heads(value, layout, key_heads);
  value.require_that(args.value.shape.before(3) == args.key.shape.before(3), kInvalid,
                     "its batch, heads and length must be those of key, ", key.shape);
  value.require_that(args.value.shape[3] > 0 && args.value.shape[3] <= features, kInvalid,
                     "a head must have 1 to ", features, " features, as those of query have");
}

std::vector<int64_t> sequence_ends(const aclIntArray* handle, const char* name, int64_t tokens) {
  std::vector<int64_t> ends = optional_integers(handle, name);
  require(!ends.empty(), kInvalid, "the layout TND needs ", name);
  while (ends.size() > 1 && ends.back() == 0 && tokens > 0) ends.pop_back();  // Padding.
  require(ends.front() >= 0 && std::is_sorted(ends.begin(), ends.end()) && ends.back() == tokens,
          kInvalid, name, " must hold running totals that end at the number of tokens, ", tokens);
  return ends;
}

void list_sequences(const AttentionRequest& request, AttentionArgs& args) {
  const int64_t queries = args.query.shape[2], keys = args.key.shape[2];
  if (layout_of(request) != "TND") {
    require(optional_integers(request.query_ends, "actual_seq_qlen").empty() &&
                optional_integers(request.key_ends, "actual_seq_kvlen").empty(),
            kInvalid, "actual_seq_qlen and actual_seq_kvlen need the layout TND");
    for (int64_t b = 0; b < args.query.shape[0]; ++b) {
      args.sequences.push_back({b, 0, queries, 0, keys, b * queries, b * queries * keys});
    }
    return;
  }
  const auto query_ends = sequence_ends(request.query_ends, "actual_seq_qlen", queries);
  const auto key_ends = sequence_ends(request.key_ends, "actual_seq_kvlen", keys);
  require(query_ends.size() == key_ends.size(), kInvalid, "actual_seq_qlen has ", query_ends.size(),
          " sequences, but actual_seq_kvlen has ", key_ends.size());
  int64_t q = 0, k = 0, scores = 0;
  for (size_t i = 0; i < query_ends.size(); q = query_ends[i], k = key_ends[i++]) {
    args.sequences.push_back({0, q, query_ends[i] - q, k, key_ends[i] - k, q, scores});
    scores += (query_ends[i] - q) * (key_ends[i] - k);
  }
}

// A tensor with a value for each score, as [B, N, Sq, Skv].
Tensor over_scores(const Tensor& tensor, const AttentionArgs& args, bool rows_may_repeat) {
  Shape scores{args.query.shape[0], args.heads(), 0, 0};
  for (const auto& sequence : args.sequences) {
    scores[2] = std::max(scores[2], sequence.queries);
    scores[3] = std::max(scores[3], sequence.keys);
  }
  bool fits = tensor.rank() == 2 || tensor.rank() == 4;
  for (int i = 1; fits && i <= tensor.rank(); ++i) {
    const bool may_repeat = i > 2 || (i == 2 && rows_may_repeat);
    fits = tensor.shape[-i] == scores[-i] || (may_repeat && tensor.shape[-i] == 1);
  }
  tensor.require_that(fits || args.sequences.empty(), kInvalid, "it must be ", scores.from(2),
                      " or ", scores, ", where the first two may be 1");
  return tensor.expanded(scores);
}

void check_masking(const AttentionRequest& request, AttentionArgs& args) {
  const int64_t mode = request.sparse_mode;
  require(mode >= 0 && mode <= 4, kInvalid, "sparse_mode ", mode,
          " is not implemented; 0 to 4 are");
  require(optional_integers(request.prefix, "prefix").empty(), kInvalid,
          "prefix is not implemented");
  require(request.padding_mask == nullptr, kInvalid, "padding_mask is not implemented");
  args.from_bottom_right = mode >= 3;
  const Tensor mask = optional_input(request.mask, "atten_mask");
  if (!mask) return;
  mask.require_dtype({ACL_BOOL, ACL_UINT8});
  if (mode <= 1) {
    args.mask = over_scores(mask, args, false);
    return;
  }
  const Shape compressed{kCompressedMaskSize, kCompressedMaskSize};
  mask.require_that(mask.shape == compressed, kInvalid, "sparse_mode ", mode,
                    " takes the upper triangle of ", compressed);
  args.ahead = mode == 4 ? std::clamp(request.ahead, -kUnbounded, kUnbounded) : 0;
  if (mode == 4) args.back = std::clamp(request.back, -kUnbounded, kUnbounded);
}

void check_dropout(const AttentionRequest& request, AttentionArgs& args) {
  args.keep_probability = static_cast<float>(request.keep_probability);
  require(args.keep_probability > 0 && args.keep_probability <= 1, kInvalid, "keep_prob is ",
          request.keep_probability, ", but it must be above 0 and at most 1");
  if (args.keep_probability == 1 || args.sequences.empty()) return;
  const Tensor bits = input(request.drop_mask, "dropout_mask");
  const AttentionSequence& last = args.sequences.back();
  const int64_t scores = (last.scores_before + last.queries * last.keys) * args.heads();
  bits.require_dtype({ACL_UINT8});
  bits.require_that(bits.numel() >= ceil_div(scores, 8), kInvalid, "it needs a bit for each of ",
                    scores, " scores");
  args.kept_bits = Matrix::single_row(bits);
}

}  // namespace

Tensor heads_like(const Tensor& tensor, const Tensor& model, const AttentionRequest& request) {
  tensor.require_dtype_of(model);
  const Tensor view = as_heads(tensor, layout_of(request), model.shape[1]);
  tensor.require_that(view.shape == model.shape, kInvalid,
                      "its batch, heads, length and features must be ", model.shape);
  return view;
}

AttentionArgs check_attention(const AttentionRequest& request, const Tensor& out,
                              const Tensor& row_max, const Tensor& row_sum) {
  AttentionArgs args;
  check_operands(request, args);
  list_sequences(request, args);
  check_masking(request, args);
  check_dropout(request, args);
  const bool packed = layout_of(request) == "TND";
  args.scale = static_cast<float>(request.scale);
  require(std::isfinite(args.scale), kInvalid, "scale is ", request.scale,
          ", but it must be finite");
  require(request.inner_precise >= 0 && request.inner_precise <= 2, kInvalid, "inner_precise is ",
          request.inner_precise, ", but it must be 0, 1 or 2");
  if (const Tensor shift = optional_input(request.shift, "pse")) {
    require(!packed, kInvalid, "pse is not implemented for the layout TND");
    shift.require_dtype_of(args.query);
    args.shift = over_scores(shift, args, true);
  }

  Tensor result = args.query;
  result.shape[3] = args.value.shape[3];
  args.out = heads_like(out, result, request);
  const Shape statistics =
      packed ? Shape{result.shape[2], args.heads(), 8} : result.shape.with(3, 8);
  for (const Tensor* tensor : {&row_max, &row_sum}) {
    tensor->require_dtype({ACL_FLOAT});
    tensor->require_shape(statistics);
  }
  args.row_max = Matrix(row_max);
  args.row_sum = Matrix(row_sum);
  const std::string_view order = request.statistics_layout ? request.statistics_layout : "";
  require(order.empty() || order == "same_as_input", kInvalid, "the softmax layout is '",
          request.statistics_layout, "', but it must be '' or 'same_as_input'");
  args.token_major_statistics = packed && !order.empty();
  return args;
}

}  // namespace cann
