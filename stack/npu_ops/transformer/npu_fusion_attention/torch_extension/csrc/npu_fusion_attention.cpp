#include <cctype>

#include "aclnnop/aclnn_dropout_gen_mask.h"
#include "aclnnop/aclnn_flash_attention_score.h"
#include "aclnnop/aclnn_flash_attention_score_grad.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {
namespace {

using OptionalInts = std::optional<Ints>;

// The rest of the layout is checked in op_api.
struct Sizes {
  Shape statistics, out;
  int64_t scores = 0;
};

Sizes sizes_of(const Tensor& query, const Tensor& key, const Tensor& value, int64_t heads,
               const std::string& layout, const OptionalInts& query_ends,
               const OptionalInts& key_ends) {
  CANN_CHECK(
      layout == "BSH" || layout == "SBH" || layout == "BSND" || layout == "BNSD" || layout == "TND",
      "input_layout is '", layout, "', but it must be BSH, SBH, BSND, BNSD or TND");
  CANN_CHECK(heads > 0, "head_num is ", heads, ", but it must be positive");
  check_rank(query, "query", layout.size());
  check_rank(key, "key", layout.size());
  check_rank(value, "value", layout.size());
  CANN_CHECK(heads <= query.size(layout.find_first_of("NH")), "query has shape ", query.sizes(),
             ", but head_num is ", heads);
  Sizes sizes{{}, shape_of(query)};
  if (layout.back() == 'D') {
    sizes.out.back() = value.size(-1);
  } else if (key.size(-1) > 0) {
    sizes.out.back() = query.size(-1) * value.size(-1) / key.size(-1);
  }
  if (layout != "TND") {
    const int64_t batch = query.size(layout.find('B')), length = query.size(layout.find('S'));
    sizes.statistics = {batch, heads, length, 8};
    sizes.scores = batch * heads * length * key.size(layout.find('S'));
    return sizes;
  }
  sizes.statistics = {query.size(0), heads, 8};
  int64_t q = 0, k = 0;
  for (size_t i = 0; query_ends && key_ends && i < std::min(query_ends->size(), key_ends->size());
       ++i) {
    const int64_t q_end = std::clamp((*query_ends)[i], q, query.size(0));
    const int64_t k_end = std::clamp((*key_ends)[i], k, key.size(0));
    sizes.scores += heads * (q_end - q) * (k_end - k);
    q = q_end, k = k_end;
  }
  return sizes;
}

std::string in_upper_case(std::string layout) {
  for (char& letter : layout) letter = std::toupper(static_cast<unsigned char>(letter));
  return layout;
}

const char* statistics_order(const std::string& softmax_layout, const std::string& input_layout) {
  CANN_CHECK(softmax_layout.empty() || softmax_layout == "TND", "softmax_layout is '",
             softmax_layout, "', but it must be '' or 'TND'");
  CANN_CHECK(softmax_layout.empty() || input_layout == "TND",
             "softmax_layout is 'TND', but input_layout is '", input_layout, "'");
  return softmax_layout.empty() ? "" : "same_as_input";
}

bool drops(double keep_prob) { return keep_prob > 0 && keep_prob < 1; }

Tensor kept_bits(const Tensor& like, const OptionalTensor& given, double keep_prob, int64_t scores,
                 int64_t seed, int64_t offset) {
  if (!drops(keep_prob)) return {};
  if (given) return *given;
  Tensor bits = empty(like, {(scores + 7) / 8}, at::kByte);
  ACLNN_CMD(aclnnDropoutGenMask, Ints{scores}, 1 - keep_prob, seed, offset, bits);
  return bits;
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor, int64_t, int64_t, int64_t> npu_fusion_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, int64_t head_num,
    const std::string& given_layout, const OptionalTensor& pse, const OptionalTensor& padding_mask,
    const OptionalTensor& atten_mask, double scale, double keep_prob, int64_t pre_tockens,
    int64_t next_tockens, int64_t inner_precise, const OptionalInts& prefix,
    const OptionalInts& actual_seq_qlen, const OptionalInts& actual_seq_kvlen, int64_t sparse_mode,
    bool, bool, const std::string& softmax_layout, const OptionalTensor& sink,
    const OptionalTensor& dropout_mask, int64_t seed, int64_t offset) {
  CANN_CHECK(!sink, "sink is not implemented");
  const std::string input_layout = in_upper_case(given_layout);
  const std::string order = statistics_order(softmax_layout, input_layout);
  const Sizes sizes =
      sizes_of(query, key, value, head_num, input_layout, actual_seq_qlen, actual_seq_kvlen);
  Tensor out = empty(query, sizes.out), nothing = empty(query, {0});
  Tensor row_max = empty(query, sizes.statistics, at::kFloat);
  Tensor row_sum = empty(query, sizes.statistics, at::kFloat);
  if (drops(keep_prob) && !dropout_mask && seed == 0 && offset == 0 && !query.is_meta()) {
    seed = empty(query, {}, at::kLong).random_().item().toLong();
  }
  const Tensor bits = kept_bits(query, dropout_mask, keep_prob, sizes.scores, seed, offset);
  if (input_layout == "TND" || actual_seq_qlen || actual_seq_kvlen) {
    ACLNN_CMD(aclnnFlashAttentionVarLenScoreV4, query, key, value, pse, bits, padding_mask,
              atten_mask, prefix, actual_seq_qlen, actual_seq_kvlen, scale, keep_prob, pre_tockens,
              next_tockens, head_num, input_layout, inner_precise, sparse_mode, order, row_max,
              row_sum, nothing, out);
  } else {
    ACLNN_CMD(aclnnFlashAttentionScore, query, key, value, pse, bits, padding_mask, atten_mask,
              prefix, scale, keep_prob, pre_tockens, next_tockens, head_num, input_layout,
              inner_precise, sparse_mode, row_max, row_sum, nothing, out);
  }
  return {out, row_max, row_sum, nothing, seed, offset, drops(keep_prob) ? sizes.scores : 0};
}

using Gradients = std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor>;

Gradients masked_grad(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& dy,
                      int64_t head_num, const std::string& given_layout, const OptionalTensor& pse,
                      const OptionalTensor& padding_mask, const OptionalTensor& atten_mask,
                      const OptionalTensor& softmax_max, const OptionalTensor& softmax_sum,
                      const OptionalTensor& softmax_in, const OptionalTensor& attention_in,
                      double scale_value, double keep_prob, int64_t pre_tockens,
                      int64_t next_tockens, int64_t inner_precise, int64_t seed, int64_t offset,
                      int64_t, const OptionalInts& prefix, const OptionalInts& actual_seq_qlen,
                      const OptionalInts& actual_seq_kvlen, int64_t sparse_mode, bool, bool,
                      const std::string& softmax_layout, const OptionalTensor& sink,
                      const OptionalTensor& dropout_mask) {
  CANN_CHECK(!sink, "sink is not implemented");
  const std::string input_layout = in_upper_case(given_layout);
  const std::string order = statistics_order(softmax_layout, input_layout);
  const Sizes sizes =
      sizes_of(query, key, value, head_num, input_layout, actual_seq_qlen, actual_seq_kvlen);
  Tensor dq = empty(query, query.sizes()), dk = empty(key, key.sizes());
  Tensor dv = empty(value, value.sizes()), dpse = empty(query, {0});
  const Tensor bits = kept_bits(query, dropout_mask, keep_prob, sizes.scores, seed, offset);
  if (input_layout == "TND" || actual_seq_qlen || actual_seq_kvlen) {
    ACLNN_CMD(aclnnFlashAttentionUnpaddingScoreGradV4, query, key, value, dy, pse, bits,
              padding_mask, atten_mask, softmax_max, softmax_sum, softmax_in, attention_in, prefix,
              actual_seq_qlen, actual_seq_kvlen, scale_value, keep_prob, pre_tockens, next_tockens,
              head_num, input_layout, inner_precise, sparse_mode, dq, dk, dv, dpse, order);
  } else {
    ACLNN_CMD(aclnnFlashAttentionScoreGrad, query, key, value, dy, pse, bits, padding_mask,
              atten_mask, softmax_max, softmax_sum, softmax_in, attention_in, prefix, scale_value,
              keep_prob, pre_tockens, next_tockens, head_num, input_layout, inner_precise,
              sparse_mode, dq, dk, dv, dpse);
  }
  return {dq, dk, dv, dpse, empty(query, {0}, at::kFloat)};
}

Gradients npu_fusion_attention_grad(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& dy, int64_t head_num,
    const std::string& input_layout, const OptionalTensor& pse, const OptionalTensor& padding_mask,
    const OptionalTensor& atten_mask, const OptionalTensor& softmax_max,
    const OptionalTensor& softmax_sum, const OptionalTensor& softmax_in,
    const OptionalTensor& attention_in, double scale_value, double keep_prob, int64_t pre_tockens,
    int64_t next_tockens, int64_t inner_precise, int64_t seed, int64_t offset, int64_t numels,
    const OptionalInts& prefix, const OptionalInts& actual_seq_qlen,
    const OptionalInts& actual_seq_kvlen, int64_t sparse_mode, bool gen_mask_parallel, bool sync,
    const std::string& softmax_layout, const OptionalTensor& sink) {
  return masked_grad(query, key, value, dy, head_num, input_layout, pse, padding_mask, atten_mask,
                     softmax_max, softmax_sum, softmax_in, attention_in, scale_value, keep_prob,
                     pre_tockens, next_tockens, inner_precise, seed, offset, numels, prefix,
                     actual_seq_qlen, actual_seq_kvlen, sparse_mode, gen_mask_parallel, sync,
                     softmax_layout, sink, /*dropout_mask=*/{});
}

CANN_KERNELS(CANN_KERNEL(npu_fusion_attention), CANN_KERNEL(npu_fusion_attention_grad),
             CANN_OVERLOAD("_npu_fusion_attention_masked_grad", masked_grad));

}  // namespace cann_ops_nn
