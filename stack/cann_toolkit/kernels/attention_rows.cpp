#include "kernels/attention_rows.h"

#include <algorithm>
#include <cmath>

#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

template <class F>
CANN_INLINE void with_float_or_int8(aclDataType dtype, F body) {
  dtype == ACL_INT8 ? body(int8_t{}) : with_float_type(dtype, body);
}

const Tensor& tensor_of(const AttentionArgs& args, TokenRows::Role role) {
  return role == TokenRows::kQueries ? args.query
         : role == TokenRows::kKeys  ? args.key
                                     : args.value;
}

}  // namespace

void widen_elements(const Matrix& matrix, int64_t row, Span columns, float* to) {
  with_float_or_int8(matrix.dtype(), [&](auto type) {
    using T = decltype(type);
    if (matrix.columns() == 1) return std::fill(to, to + columns.count, widen(matrix.at<T>(row)));
    RowReader<T> reader(matrix, columns.count);
    const T* from = reader(row, columns.start, columns.count);
    for_each_vector(columns.count,
                    [&](int64_t j, auto lanes) { store(to + j, load(from + j, lanes), lanes); });
  });
}

TokenRows::TokenRows(const AttentionArgs& args, const AttentionSequence& sequence, Role role)
    : sequence_(sequence),
      tensor_(tensor_of(args, role)),
      data_(tensor_.data()),
      element_size_(tensor_.element_size()),
      matrix_(tensor_, 3),
      tokens_{sequence.first_query, sequence.queries} {
  if (role != kQueries) {
    tokens_ = {sequence.first_key, sequence.keys};
    chosen_ = sequence.chosen_keys;
    if (args.block_table) table_ = &args.block_table;
    if (dtype() == ACL_INT8) scales_ = role == kKeys ? &args.key_scales : &args.value_scales;
  }
  if (args.query_rope && role != kValues)
    rope_ = Matrix(role == kKeys ? args.key_rope : args.query_rope, 3);
  features_ = matrix_.columns() + (rope_ ? rope_.columns() : 0);
  in_place_ = matrix_.has_dense_rows() && !rope_ && !scales_;
}

Matrix TokenRows::as_matrix(int64_t head) const {
  if (table_ || chosen_ || rope_ || scales_) return {};
  return head_of(tensor_, sequence_.batch, head, tokens_);
}

void TokenRows::widen_row(int64_t token, int64_t head, Span features, float* to) const {
  const Place place = place_of(token);
  const int64_t row = (place.outer * tensor_.shape[1] + head) * tensor_.shape[2] + place.row;
  const int64_t own = std::clamp<int64_t>(matrix_.columns() - features.start, 0, features.count);
  if (own > 0) widen_elements(matrix_, row, {features.start, own}, to);
  if (own > 0 && scales_) dequantise(token, head, {features.start, own}, to);
  if (own == features.count) return;
  widen_elements(rope_, row, {features.start + own - matrix_.columns(), features.count - own},
                 to + own);
}

void TokenRows::dequantise(int64_t token, int64_t head, Span features, float* row) const {
  const Scratch<float> numbers(features.count);
  const auto read = [&](const Matrix& matrix) {
    if (scales_->per_token) {
      std::fill_n(numbers.get(), features.count, matrix.at<float>(sequence_.number, token));
    } else {
      widen_elements(matrix, 0, {head * matrix_.columns() + features.start, features.count},
                     numbers.get());
    }
  };
  if (scales_->offset) {
    read(scales_->offset);
    for_each_vector(features.count, [&](int64_t j, auto lanes) {
      store(row + j, load(row + j, lanes) + load(&numbers[j], lanes), lanes);
    });
  }
  read(scales_->scale);
  for_each_vector(features.count, [&](int64_t j, auto lanes) {
    store(row + j, load(row + j, lanes) * load(&numbers[j], lanes), lanes);
  });
}

TokenRun::TokenRun(const AttentionArgs& args, const AttentionSequence& sequence,
                   TokenRows::Role role)
    : rows_(args, sequence, role), in_place_(rows_.in_place() && rows_.features() == depth()) {
  if (in_place_) return;
  widened_ = Scratch<float>(StoredRows::kCount * depth());
  std::fill_n(widened_.get(), StoredRows::kCount * depth(), 0.0f);
  for (int i = 0; i < StoredRows::kCount; ++i) {
    now_[i] = next_[i] = reinterpret_cast<const char*>(&widened_[i * depth()]);
  }
}

void TokenRun::locate(int64_t first, int64_t end, const char** addresses) const {
  for (int64_t i = 0; i < StoredRows::kCount;) {
    const int64_t token = std::min(first + i, end - 1);
    const int64_t stop =
        i + std::min({rows_.evenly_spaced(token), end - token, StoredRows::kCount - i});
    const char* const address = rows_.address(token, 0);
    for (const int64_t start = i; i < stop; ++i)
      addresses[i] = address + (i - start) * rows_.token_bytes();
  }
}

void TokenRun::move_to(int64_t first, int64_t end) {
  const bool follows = tokens_.count > 0 && first == tokens_.start + StoredRows::kCount;
  tokens_ = {first, std::min<int64_t>(StoredRows::kCount, end - first)};
  if (!in_place_) return;
  if (follows) {
    std::copy_n(next_, StoredRows::kCount, now_);
  } else {
    locate(first, end, now_);
  }
  locate(first + StoredRows::kCount, end, next_);
}

StoredRows TokenRun::of_head(int64_t head) {
  if (in_place_) return {now_, next_, head * rows_.head_bytes()};
  for (int64_t i = 0; i < tokens_.count; ++i) {
    rows_.widen_row(tokens_.start + i, head, {0, rows_.features()}, &widened_[i * depth()]);
  }
  return {now_, next_, 0};
}

float finish_softmax(const AttentionArgs& args, const AttentionSequence& sequence, int64_t head,
                     int64_t query, float most, float total) {
  float shrink = 1;
  if (args.sinks) {
    float sink;
    widen_elements(args.sinks, args.sinks.rows() > 1 ? query : 0, {head, 1}, &sink);
    const float greatest = std::max(most, sink);
    shrink = exp(splat(most - greatest))[0];
    total = total * shrink + exp(splat(sink - greatest))[0];
    most = greatest;
  }
  if (args.row_max) {
    const int64_t row = args.statistics_row(sequence, head, query);
    for (int copy = 0; copy < args.row_max.columns(); ++copy) {
      args.row_max.at<float>(row, copy) = most;
      args.row_sum.at<float>(row, copy) = total;
    }
  }
  if (args.log_sum) {
    const Matrix place =
        head_of(args.log_sum, sequence.batch, head, {sequence.first_query + query, 1});
    // In float64, so that no libm's last bit shows.
    place.at<float>(0) = total == 0 ? kInfinity : most + std::log(double{total});
  }
  return total == 0 ? 0 : shrink / total;
}

void store_result_row(const AttentionArgs& args, const AttentionSequence& sequence, int64_t head,
                      int64_t query, const float* sums, float factor) {
  const int64_t features = args.value_features();
  const Matrix out = head_of(args.out, sequence.batch, head, {sequence.first_query + query, 1});
  if (!args.out_scale) {
    return with_float_type(out.dtype(), [&](auto type) {
      RowWriter<decltype(type)> writer(out);
      auto* to = writer(0);
      for_each_vector(features, [&](int64_t j, auto lanes) {
        store(to + j, load(sums + j, lanes) * factor, lanes);
      });
    });
  }
  const Scratch<float> scale(features), offset(features);
  widen_elements(args.out_scale, 0, {head * features, features}, scale.get());
  if (args.out_offset)
    widen_elements(args.out_offset, 0, {head * features, features}, offset.get());
  RowWriter<int8_t> writer(out);
  int8_t* to = writer(0);
  for_each_vector(features, [&](int64_t j, auto lanes) {
    const VecF added = args.out_offset ? load(&offset[j], lanes) : VecF{};
    store(to + j, fma(load(sums + j, lanes) * factor, load(&scale[j], lanes), added), lanes);
  });
}

}  // namespace cann::CANN_ISA
