#include <numeric>

#include "aclnnop/aclnn_fused_infer_attention_score_v4.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {
namespace {

using Maybe = const OptionalTensor&;
using OptionalInts = std::optional<Ints>;
using OptionalInt = std::optional<int64_t>;
using Results = std::tuple<Tensor, Tensor>;

// The arguments of the C function, which serves every operator here.
struct Call {
  Tensor query, key, value;
  OptionalTensor pse_shift, atten_mask;
  OptionalInts query_lengths, key_lengths;
  OptionalTensor dequant_scale1, quant_scale1, dequant_scale2, out_scale, out_offset;
  OptionalTensor antiquant_scale, antiquant_offset, key_scale, key_offset, value_scale,
      value_offset;
  OptionalTensor block_table, query_padding, key_padding, key_prefix, value_prefix;
  OptionalInts prefix_length;
  OptionalTensor query_rope, key_rope, key_rope_scale;
  int64_t heads = 1;
  double scale = 1;
  int64_t pre_tokens = INT32_MAX, next_tokens = INT32_MAX;
  std::string layout;
  int64_t key_heads = 0, sparse_mode = 0, inner_precise = 0, block_size = 0;
  int64_t antiquant_mode = 0, key_mode = 0, value_mode = 0;
  bool returns_lse = false;
  OptionalTensor query_scale = {}, sinks = {};
  int64_t query_mode = 0;

  void run(const Tensor& out, const Tensor& lse) const {
    const at::TensorList keys(key), values(value);
    ACLNN_CMD(aclnnFusedInferAttentionScoreV4, query, keys, values, pse_shift, atten_mask,
              query_lengths, key_lengths, dequant_scale1, quant_scale1, dequant_scale2, out_scale,
              out_offset, antiquant_scale, antiquant_offset, block_table, query_padding,
              key_padding, key_scale, key_offset, value_scale, value_offset, key_prefix,
              value_prefix, prefix_length, query_rope, key_rope, key_rope_scale, query_scale, sinks,
              heads, scale, pre_tokens, next_tokens, layout, key_heads, sparse_mode, inner_precise,
              block_size, antiquant_mode, returns_lse, key_mode, value_mode, query_mode, out, lse);
  }

  // Arguments that make no sense give some small shape here, and are refused in op_api.
  Results allocate() const {
    const std::string from = layout.substr(0, layout.find('_'));
    const std::string to = layout.substr(layout.find('_') + 1).substr(0, 4);
    check_rank(value, "value", 3);
    const int64_t value_heads = std::max<int64_t>(key_heads == 0 ? heads : key_heads, 1);
    const bool merged = block_table ? value.dim() == 3 : from == "BSH";
    const int64_t features = value.dim() == 5 ? value.size(2) * value.size(4)
                                              : value.size(-1) / (merged ? value_heads : 1);
    const auto shape_in = [&](const std::string& letters, int64_t last) {
      const int64_t count = std::clamp<int64_t>(heads, 0, 256);
      Shape shape;
      for (const char letter : letters) {
        const size_t dim = from.find(letter);
        const int64_t given = dim < static_cast<size_t>(query.dim()) ? query.size(dim) : 1;
        shape.push_back(letter == 'D'   ? last
                        : letter == 'H' ? count * last
                        : letter == 'N' ? count
                                        : given);
      }
      return shape;
    };
    const Shape lse =
        returns_lse ? shape_in(from.find('T') == from.npos ? "BNSD" : "TND", 1) : Shape{0};
    return {empty(query, shape_in(to, features), out_scale ? at::kChar : query.scalar_type()),
            empty(query, lse, at::kFloat)};
  }
};

// Call's members start in the order of this form's schema.
Call first_form(const Tensor& query, const Tensor& key, const Tensor& value, Maybe pse_shift,
                Maybe atten_mask, const OptionalInts& query_lengths,
                const OptionalInts& key_lengths, Maybe dequant_scale1, Maybe quant_scale1,
                Maybe dequant_scale2, Maybe out_scale, Maybe out_offset, Maybe antiquant_scale,
                Maybe antiquant_offset, Maybe key_scale, Maybe key_offset, Maybe value_scale,
                Maybe value_offset, Maybe block_table, Maybe query_padding, Maybe key_padding,
                Maybe key_prefix, Maybe value_prefix, const OptionalInts& prefix_length,
                Maybe query_rope, Maybe key_rope, Maybe key_rope_scale, int64_t heads, double scale,
                int64_t pre_tokens, int64_t next_tokens, const std::string& layout,
                int64_t key_heads, int64_t sparse_mode, int64_t inner_precise, int64_t block_size,
                int64_t antiquant_mode, int64_t key_mode, int64_t value_mode, bool returns_lse) {
  // clang-format off
  return {query, key, value, pse_shift, atten_mask, query_lengths, key_lengths, dequant_scale1,
          quant_scale1, dequant_scale2, out_scale, out_offset, antiquant_scale, antiquant_offset,
          key_scale, key_offset, value_scale, value_offset, block_table, query_padding, key_padding,
          key_prefix, value_prefix, prefix_length, query_rope, key_rope, key_rope_scale, heads,
          scale, pre_tokens, next_tokens, layout, key_heads, sparse_mode, inner_precise, block_size,
          antiquant_mode, key_mode, value_mode, returns_lse};
  // clang-format on
}

// The *_dtype arguments name types that torch lacks. One that only repeats a tensor's is harmless.
void require_own_type(OptionalInt code, const char* name, at::ScalarType own) {
  CANN_CHECK(!code || acl_dtype(*code, name) == ConvertToAclDataType(own), name,
             " is not implemented for a type other than ", own);
}

Call second_form(const Tensor& query, const Tensor& key, const Tensor& value, Maybe query_rope,
                 Maybe key_rope, Maybe pse_shift, Maybe atten_mask,
                 const OptionalInts& query_lengths, const OptionalInts& key_lengths,
                 Maybe block_table, Maybe query_scale, Maybe key_scale, Maybe key_offset,
                 Maybe value_scale, Maybe value_offset, Maybe key_rope_scale, Maybe out_scale,
                 Maybe out_offset, Maybe quant_scale_p, Maybe sinks, int64_t heads,
                 int64_t key_heads, double scale, int64_t pre_tokens, int64_t next_tokens,
                 const std::string& layout, int64_t sparse_mode, int64_t block_size,
                 int64_t query_mode, int64_t key_mode, int64_t value_mode, int64_t inner_precise,
                 bool returns_lse, OptionalInt query_dtype, OptionalInt key_dtype,
                 OptionalInt value_dtype, OptionalInt query_rope_dtype, OptionalInt key_rope_dtype,
                 OptionalInt /*key_shared_prefix_dtype*/, OptionalInt /*value_shared_prefix_dtype*/,
                 OptionalInt /*dequant_scale_query_dtype*/, OptionalInt key_scale_dtype,
                 OptionalInt value_scale_dtype, OptionalInt /*dequant_scale_key_rope_dtype*/,
                 OptionalInt out_dtype) {
  CANN_CHECK(!quant_scale_p, "quant_scale_p is not implemented");
  require_own_type(query_dtype, "query_dtype", query.scalar_type());
  require_own_type(key_dtype, "key_dtype", key.scalar_type());
  require_own_type(value_dtype, "value_dtype", value.scalar_type());
  require_own_type(query_rope_dtype, "query_rope_dtype", query.scalar_type());
  require_own_type(key_rope_dtype, "key_rope_dtype", query.scalar_type());
  if (key_scale)
    require_own_type(key_scale_dtype, "dequant_scale_key_dtype", key_scale->scalar_type());
  if (value_scale)
    require_own_type(value_scale_dtype, "dequant_scale_value_dtype", value_scale->scalar_type());
  require_own_type(out_dtype, "out_dtype", out_scale ? at::kChar : query.scalar_type());
  Call call = first_form(
      query, key, value, pse_shift, atten_mask, query_lengths, key_lengths, {}, {}, {}, out_scale,
      out_offset, {}, {}, key_scale, key_offset, value_scale, value_offset, block_table, {}, {}, {},
      {}, {}, query_rope, key_rope, key_rope_scale, heads, scale, pre_tokens, next_tokens, layout,
      key_heads, sparse_mode, inner_precise, block_size, 0, key_mode, value_mode, returns_lse);
  call.query_scale = query_scale;
  call.sinks = sinks;
  call.query_mode = query_mode;
  return call;
}

// The two overloads of a form.
template <auto kForm>
struct Overloads;

template <class... Arguments, Call (*kForm)(Arguments...)>
struct Overloads<kForm> {
  static Results plain(Arguments... arguments) {
    const Call call = kForm(arguments...);
    const auto [out, lse] = call.allocate();
    call.run(out, lse);
    return {out, lse};
  }

  static Results into(Arguments... arguments, Maybe /*workspace*/, const Tensors& out) {
    CANN_CHECK(out.size() == 2, "out has ", out.size(), " tensors, but it must have 2");
    kForm(arguments...).run(out[0], out[1]);
    return {out[0], out[1]};
  }
};

void paged_attention(const Tensor& query, const Tensor& key_cache, const Tensor& value_cache,
                     int64_t num_kv_heads, int64_t num_heads, double scale_value,
                     const Tensor& block_table, const AnyTensor& context_lens, const Tensor& out,
                     Maybe /*workspace*/) {
  CANN_CHECK(query.dim() == 3, "query has shape ", query.sizes(), ", but it must be [B, N, D]");
  CANN_CHECK(key_cache.dim() == 4 && value_cache.dim() == 4,
             "key_cache and value_cache have shapes ", key_cache.sizes(), " and ",
             value_cache.sizes(), ", but each must be [blocks, P, N, D]");
  const int64_t batch = query.size(0);
  CANN_CHECK(context_lens.dim() == 1 && context_lens.size(0) == batch, "context_lens has shape ",
             context_lens.sizes(), ", but query has ", batch, " sequences");
  if (batch == 0) return;
  Call call;
  call.query = query;
  call.key = key_cache.transpose(1, 2);
  call.value = value_cache.transpose(1, 2);
  call.query_lengths = Ints(batch);
  std::iota(call.query_lengths->begin(), call.query_lengths->end(), 1);
  call.key_lengths = context_lens.is_meta() ? Ints(batch) : read_ints(context_lens, "context_lens");
  call.block_table = block_table;
  call.block_size = key_cache.size(1);
  call.heads = num_heads;
  call.key_heads = num_kv_heads;
  call.scale = scale_value;
  call.layout = "TND";
  call.run(out, Tensor());
}

}  // namespace

CANN_KERNELS(CANN_OVERLOAD("npu_fused_infer_attention_score", Overloads<first_form>::plain),
             CANN_OVERLOAD("npu_fused_infer_attention_score.out", Overloads<first_form>::into),
             CANN_OVERLOAD("npu_fused_infer_attention_score_v2", Overloads<second_form>::plain),
             CANN_OVERLOAD("npu_fused_infer_attention_score_v2.out", Overloads<second_form>::into),
             CANN_OVERLOAD("_npu_paged_attention", paged_attention));

}  // namespace cann_ops_nn
