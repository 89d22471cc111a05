#include "infer_arguments.h"

#include <cmath>

#include "kernels/attention_checks.h"

namespace cann {
namespace {

constexpr int64_t kMaxHeads = 256, kMaxGroup = 64, kMaxFeatures = 512, kRopeFeatures = 64;
constexpr int64_t kMaxPackedSequences = 4096;
constexpr int64_t kTriangleSize = 2048;

class Checker {
 public:
  explicit Checker(const InferAttentionRequest& request) : request_(request) {
    const std::string_view both =
        one_of(request.layout, "input_layout",
               {"BSH", "BSND", "BNSD", "TND", "NTD", "NSD", "BNSD_BSND", "BSH_BNSD", "BSND_BNSD",
                "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD", "TND_NTD", "NTD_TND"});
    layout_ = both.substr(0, both.find('_'));
    out_layout_ = both.size() > layout_.size() ? both.substr(layout_.size() + 1) : layout_;
    packed_ = layout_.find('T') != layout_.npos;
  }

  AttentionArgs check() {
    check_query();
    check_keys_and_values();
    check_rope();
    check_lengths();
    check_masking();
    check_score_terms();
    check_quantised_cache();
    check_results();
    return std::move(args_);
  }

 private:
  bool is_single_query() const { return !packed_ && args_.query.shape[2] == 1; }

  void check_query() {
    const Tensor& query = request_.query;
    const int64_t heads = request_.heads;
    require(query.dtype != ACL_INT8, kInvalid, "an int8 query is not implemented");
    query.require_dtype(k16BitFloatTypes);
    require(heads > 0 && heads <= kMaxHeads, kInvalid, "num_heads is ", heads,
            ", but it must be from 1 to ", kMaxHeads);
    key_heads_ = request_.key_heads == 0 ? heads : request_.key_heads;
    require(key_heads_ > 0 && heads % key_heads_ == 0, kInvalid, "num_key_value_heads is ",
            key_heads_, ", but it must divide num_heads, ", heads);
    const int64_t largest_group = request_.query_rope ? 2 * kMaxGroup : kMaxGroup;
    require(heads / key_heads_ <= largest_group, kInvalid, "num_heads is ", heads, ", but at most ",
            largest_group, " heads can share a key head");
    args_.query = as_heads(query, layout_, heads);
    query.require_that(args_.heads() == heads, kInvalid, "num_heads is ", heads);
    require_head_size(query, args_.query.shape[3]);
  }

  static void require_head_size(const Tensor& tensor, int64_t features) {
    tensor.require_that(features > 0 && features <= kMaxFeatures, kInvalid,
                        "a head must have 1 to ", kMaxFeatures, " features");
  }

  // As [B, N, S, D], or [blocks, N, P, D], where D is two dimensions in the layout NZ.
  Tensor key_view(const Tensor& tensor) const {
    if (!request_.block_table) return as_heads(tensor, layout_, key_heads_);
    tensor.require_rank(3, 5);
    if (tensor.rank() == 3) return as_heads(tensor, "BSH", key_heads_);
    if (tensor.rank() == 5) {
      tensor.require_that(tensor.shape[4] * tensor.element_size() == 32, kInvalid,
                          "its last dimension must fill 32 bytes");
      return tensor.transposed(2, 3);
    }
    tensor.require_that(layout_ != "BSH" && layout_ != "BSND", kInvalid,
                        "a cache of rank 4 does not go with the layouts BSH and BSND");
    return tensor;
  }

  void check_keys_and_values() {
    const Tensor &key = request_.key, &value = request_.value;
    require(key.dtype != ACL_INT32 && key.dtype != ACL_INT4, kInvalid,
            "an int4 key is not implemented");
    if (key.dtype != ACL_INT8) key.require_dtype_of(request_.query);
    value.require_dtype_of(key);
    args_.key = key_view(key);
    args_.value = key_view(value);
    key.require_that(
        args_.key.shape[1] == key_heads_ && args_.key.shape.from(3).numel() == args_.query.shape[3],
        kInvalid, "it must hold ", key_heads_, " heads of ", args_.query.shape[3], " features");
    value.require_that(args_.value.shape.before(3) == args_.key.shape.before(3), kInvalid,
                       "its heads and tokens must be those of key, ", key.shape);
    require_head_size(value, args_.value.shape.from(3).numel());
    if (request_.block_table) return check_block_size();
    key.require_that(args_.key.shape[0] == args_.query.shape[0], kInvalid,
                     "its batch must be that of query, ", request_.query.shape);
  }

  void check_block_size() const {
    const int64_t page = request_.block_size;
    const bool any_length = packed_ || request_.query_rope;
    const int64_t unit = any_length || is_single_query() ? 16 : 128, most = any_length ? 1024 : 512;
    require(page > 0 && page % unit == 0 && page <= most, kInvalid, "block_size is ", page,
            ", but it must be a multiple of ", unit, " up to ", most);
    request_.key.require_that(args_.key.shape[2] == page, kInvalid, "block_size is ", page);
  }

  void check_rope() {
    const Tensor &query_rope = request_.query_rope, &key_rope = request_.key_rope;
    require(query_rope.present == key_rope.present, kInvalid,
            "query_rope and key_rope must be given together");
    if (!query_rope) return;
    query_rope.require_dtype_of(request_.query);
    key_rope.require_dtype_of(request_.query);
    args_.query_rope = as_heads(query_rope, layout_, request_.heads);
    args_.key_rope = key_view(key_rope);
    query_rope.require_that(args_.query_rope.shape == args_.query.shape.with(3, kRopeFeatures),
                            kInvalid, "it must be like query, with heads of ", kRopeFeatures);
    key_rope.require_that(args_.key_rope.shape.before(3) == args_.key.shape.before(3) &&
                              args_.key_rope.shape.from(3).numel() == kRopeFeatures,
                          kInvalid, "it must be like key, with heads of ", kRopeFeatures);
  }

  void check_lengths() {
    const Tensor& table = request_.block_table;
    SequenceLengths queries{"actual_seq_lengths", request_.query_lengths, packed_,
                            args_.query.shape[2]};
    SequenceLengths keys{"actual_seq_lengths_kv", request_.key_lengths, packed_ && !table,
                         args_.key.shape[2]};
    if (is_single_query()) queries.values.clear();
    const int64_t batch = packed_ ? queries.values.size() : args_.query.shape[0];
    require(!packed_ || (batch > 0 && batch <= kMaxPackedSequences), kInvalid,
            "a layout with T needs actual_seq_lengths, with 1 to ", kMaxPackedSequences,
            " entries");
    require(!(packed_ || table) || !keys.values.empty() || batch == 0, kInvalid,
            "actual_seq_lengths_kv is needed with a block_table, or a layout with T");
    if (table) {
      require_block_table(table, batch);
      args_.block_table = Matrix(table);
      keys.room = table.shape[1] * request_.block_size;
    }
    args_.sequences = cut_into_sequences(batch, queries, keys);
    require(!packed_ || queries.first(batch) == queries.room, kInvalid, queries.name,
            " must end at the number of query tokens, ", queries.room);
    for (const AttentionSequence& sequence : args_.sequences) {
      longest_[0] = std::max(longest_[0], sequence.queries);
      longest_[1] = std::max(longest_[1], sequence.keys);
    }
  }

  // `view` is `tensor` with four dimensions. Its last two may be longer than the sequences.
  Tensor over_scores(const Tensor& tensor, const Tensor& view, int64_t heads) const {
    const int64_t batch = args_.query.shape[0];
    tensor.require_that((view.shape[0] == 1 || view.shape[0] == batch) && view.shape[1] == heads &&
                            view.shape[2] >= longest_[0] && view.shape[3] >= longest_[1],
                        kInvalid, "it must cover ", Shape{batch, heads} + longest_,
                        ", where the first may be 1");
    return view.expanded(Shape{batch, args_.heads()} + view.shape.from(2));
  }

  void check_masking() {
    const Tensor& mask = request_.mask;
    const int64_t mode = request_.sparse_mode;
    require(mode >= 0 && mode <= 4, kInvalid, "sparse_mode is ", mode,
            ", but it must be from 0 to 4");
    mask.require_dtype({ACL_BOOL, ACL_INT8, ACL_UINT8});
    mask.require_rank(2, 4);
    const Shape triangle{kTriangleSize, kTriangleSize};
    const bool is_triangle =
        mode >= 2 && mask && mask.shape.from(-2) == triangle && mask.numel() == triangle.numel();
    if (is_single_query() && !args_.query_rope) {
      if (mask && !is_triangle) use_mask();
      return;
    }
    require(mask || mode == 0, kInvalid, "sparse_mode ", mode, " needs atten_mask");
    if (!mask) return;
    if (mode <= 1) use_mask();
    mask.require_that(mode <= 1 || is_triangle, kInvalid, "sparse_mode ", mode,
                      " takes the upper triangle of ", triangle);
    args_.from_bottom_right = mode >= 3;
    if (mode == 2 || mode == 3) args_.ahead = 0;
    if (mode == 0 || mode == 4) {
      constexpr int64_t kUnbounded = AttentionArgs::kUnbounded;
      args_.back = std::clamp(request_.back, -kUnbounded, kUnbounded);
      args_.ahead = std::clamp(request_.ahead, -kUnbounded, kUnbounded);
    }
  }

  void use_mask() {
    Tensor view = request_.mask;
    if (view.rank() == 2 && !is_single_query()) view = view.split(0, 1);
    while (view.rank() < 4) view = view.split(1, 1);
    args_.mask = over_scores(request_.mask, view, 1);
  }

  void check_score_terms() {
    args_.scale = static_cast<float>(request_.scale);
    require(std::isfinite(args_.scale), kInvalid, "scale is ", request_.scale,
            ", but it must be finite");
    if (const Tensor& shift = request_.shift) {
      require(!packed_, kInvalid, "pse_shift is not implemented for a layout with T");
      shift.require_dtype_of(request_.query);
      shift.require_rank(4, 4);
      args_.shift = over_scores(shift, shift, args_.heads());
      args_.shifts_scaled_scores = true;
    }
    if (const Tensor& sinks = request_.sinks) {
      require(packed_ && !request_.key_scale && !request_.out_scale, kInvalid,
              "learnable_sink needs a layout with T, and no quantisation");
      sinks.require_dtype(k16BitFloatTypes);
      sinks.require_shape({args_.heads()});
      args_.sinks = Matrix::single_row(sinks);
    }
  }

  static Matrix channel_row(const Tensor& tensor, int64_t channels) {
    tensor.require_that(tensor.numel() == 1 || tensor.numel() == channels, kInvalid,
                        "it must have one number, or one for each of ", channels, " channels");
    return Matrix::single_row(tensor);
  }

  Dequantisation dequantisation(const Tensor& scale, const Tensor& offset, int64_t mode,
                                const Tensor& cache) const {
    require(mode == 0 || mode == 1, kInvalid, "the mode ", mode, " of ", scale.name,
            " is not implemented; 0 and 1 are");
    offset.require_dtype_of(scale);
    offset.require_shape(scale.shape);
    if (mode == 0) {
      scale.require_dtype_of(request_.query);
      const int64_t channels = key_heads_ * cache.shape.from(3).numel();
      return {channel_row(scale, channels), channel_row(offset, channels)};
    }
    const int64_t batch = args_.sequences.size();
    scale.require_dtype({ACL_FLOAT});
    scale.require_rank(2, 3);
    scale.require_that(scale.shape.before(-1).numel() == batch && scale.shape[-1] >= longest_[1],
                       kInvalid, "it must cover ", Shape{batch, longest_[1]});
    return {Matrix(scale), Matrix(offset), true};
  }

  void check_quantised_cache() {
    const InferAttentionRequest& r = request_;
    require(
        r.key_scale.present == r.value_scale.present &&
            r.key_offset.present == r.value_offset.present,
        kInvalid,
        "the antiquant scales of key and value must be given together, and so must their offsets");
    require((r.key.dtype == ACL_INT8) == r.key_scale.present && (r.key_scale || !r.key_offset),
            kInvalid, "an int8 key needs antiquant scales, and no other takes scales or offsets");
    if (!r.key_scale) return;
    args_.key_scales = dequantisation(r.key_scale, r.key_offset, r.key_mode, args_.key);
    args_.value_scales = dequantisation(r.value_scale, r.value_offset, r.value_mode, args_.value);
    args_.float32_products = true;
  }

  void check_results() {
    const Tensor &out = request_.out, &scale = request_.out_scale, &offset = request_.out_offset;
    const Shape shape = args_.query.shape.with(3, args_.value.shape.from(3).numel());
    out.require_dtype({scale ? ACL_INT8 : request_.query.dtype});
    args_.out = as_heads(out, out_layout_, args_.heads());
    out.require_that(args_.out.shape == shape, kInvalid,
                     "its batch, heads, length and features must be ", shape);
    require(scale || !offset, kInvalid, "quant_offset2 needs quant_scale2");
    scale.require_dtype({ACL_FLOAT, ACL_BF16});
    offset.require_dtype_of(scale);
    args_.out_scale = channel_row(scale, shape[1] * shape[3]);
    args_.out_offset = channel_row(offset, shape[1] * shape[3]);
    if (const Tensor& log_sum = request_.log_sum) {
      log_sum.require_dtype({ACL_FLOAT});
      log_sum.require_shape(packed_ ? Shape{shape[2], shape[1], 1} : shape.with(3, 1));
      args_.log_sum = as_heads(log_sum, packed_ ? "TND" : "BNSD");
    }
  }

  const InferAttentionRequest& request_;
  std::string_view layout_, out_layout_;
  bool packed_;  // Whether the sequences lie end to end, on an axis T.
  int64_t key_heads_ = 0;
  Shape longest_{0, 0};  // The most queries and the most keys of any sequence.
  AttentionArgs args_;
};

}  // namespace

AttentionArgs check_infer_attention(const InferAttentionRequest& request) {
  return Checker(request).check();
}

}  // namespace cann
