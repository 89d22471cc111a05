#include "kernels/attention_tiles.h"

#include "cube/words.h"
#include "kernels/half_overflow.h"

namespace cann::CANN_ISA {
namespace {

// Sets the tile to combine(tile, other), where read(query, key, lanes) reads `other` along the
// keys.
template <class Read, class Combine>
[[gnu::flatten]] void combine_transposed(float* tile, int64_t keys, int64_t queries, Read read,
                                         Combine combine) {
  for (int64_t q = 0; q < queries; q += kLanes) {
    for (int64_t k = 0; k < keys; k += kLanes) {
      if (q + kLanes <= queries && k + kLanes <= keys) {  // Then the block stays in registers.
        VecF whole[kLanes];
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) whole[i] = read(q + i, k, Partial{kLanes});
        transpose(whole);
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) {
          float* scores = tile + (k + i) * kTileQueries + q;
          store(scores, combine(load(scores), whole[i]));
        }
        continue;
      }
      const Partial lanes{static_cast<int>(std::min<int64_t>(kLanes, keys - k))};
      VecF block[kLanes] = {};
      for (int i = 0; i < kLanes && q + i < queries; ++i) block[i] = read(q + i, k, lanes);
      transpose(block);
      for (int i = 0; i < lanes.count; ++i) {
        float* scores = tile + (k + i) * kTileQueries + q;
        store(scores, combine(load(scores), block[i]));
      }
    }
  }
}

// One head's rows, wherever they lie.
class HeadOperand final : public cube::Operand {
 public:
  HeadOperand(const TokenRows& rows, int64_t head, bool along_depth)
      : Operand(rows.in_place() ? rows.dtype() : ACL_FLOAT, along_depth),
        rows_(rows),
        head_(head) {}

  const void* line(int64_t token, int64_t start, int64_t count, void* tile) const override {
    if (rows_.in_place()) return rows_.address(token, head_) + start * rows_.element_size();
    rows_.widen_row(token, head_, {start, count}, static_cast<float*>(tile));
    return tile;
  }

 private:
  const TokenRows& rows_;
  int64_t head_;
};

}  // namespace

void PackedTokens::pack(const Matrix& tokens, Span rows) {
  pack_lines(cube::PlainOperand(tokens, depth_ == kOverFeatures), rows, {0, tokens.columns()});
}

void PackedTokens::pack(const TokenRows& tokens, int64_t head, Span rows) {
  if (const Matrix plain = tokens.as_matrix(head)) return pack(plain, rows);
  pack_lines(HeadOperand(tokens, head, depth_ == kOverFeatures), rows, {0, tokens.features()});
}

void PackedTokens::pack_lines(const cube::Operand& operand, Span rows, Span features) {
  const bool over_features = depth_ == kOverFeatures;
  const Span outer = over_features ? rows : features, depth = over_features ? features : rows;
  if (side_ == kLeft) {
    left_ = block_.as_left(operand, outer, depth);
  } else {
    right_ = block_.as_right(operand, outer, depth);
  }
}

cube::RightWords tile_as_right(cube::Engine engine, const float* tile, int64_t keys,
                               cube::Word* spare) {
  if (engine == cube::Engine::kFloat32) return {tile, kTileQueries};
  for (int64_t k = 0; k < keys; k += 2) {
    const float* row = tile + k * kTileQueries;
    for (int64_t q = 0; q < kTileQueries; q += kLanes) {
      const VecF next = k + 1 < keys ? load(row + kTileQueries + q) : VecF{};
      store_raw(spare + k / 2 * kTileQueries + q, cube::bfloat16_words(load(row + q), next));
    }
  }
  return {spare, kTileQueries};
}

cube::LeftWords tile_as_left(cube::Engine engine, const float* tile, int64_t keys, int64_t queries,
                             cube::Word* spare) {
  if (engine == cube::Engine::kFloat32) return {tile, kTileQueries * sizeof(float)};
  for (int64_t k = 0; k < keys; ++k) {
    for_each_pair(queries, [&](int64_t q, auto lanes) {
      const int64_t at = k * kTileQueries + q;
      store_raw(spare + at / 2, cube::bfloat16_words(load_consecutive(tile + at, lanes)));
    });
  }
  return {spare, kTileQueries * sizeof(BFloat16)};
}

void store_transposed(const float* sums, const float* factors, const Matrix& out, Span queries) {
  const int64_t features = out.columns();
  with_float_type(out.dtype(), [&](auto type) {
    RowWriter<decltype(type)> writer(out, kLanes);
    for (int64_t q = 0; q < queries.count; q += kLanes) {
      for (int64_t d = 0; d < features; d += kLanes) {
        if (out.has_dense_rows() && d + kLanes <= features && q + kLanes <= queries.count) {
          VecF whole[kLanes];
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i)
            whole[i] = load(sums + (d + i) * kTileQueries + q) * load(factors + q);
          transpose(whole);
          char* const first = out.address(queries.start + q, d);
          const int64_t row_bytes = out.row_axis().stride();
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i)
            store(reinterpret_cast<decltype(type)*>(first + i * row_bytes), whole[i]);
          continue;
        }
        const Partial lanes{static_cast<int>(std::min<int64_t>(kLanes, features - d))};
        VecF block[kLanes] = {};
        for (int i = 0; i < lanes.count; ++i) {
          block[i] = load(sums + (d + i) * kTileQueries + q) * load(factors + q);
        }
        transpose(block);
        for (int i = 0; i < kLanes && q + i < queries.count; ++i) {
          auto* to = writer(queries.start + q + i, d, lanes.count);
          lanes.count == kLanes ? store(to, block[i]) : store(to, block[i], lanes);
        }
      }
    }
  });
}

QueryBlock::QueryBlock(const AttentionArgs& args, const AttentionSequence& sequence, int64_t head,
                       Span queries)
    : args_(args), sequence_(sequence), head_(head), queries_(queries) {
  const int64_t diagonal = args.diagonal(sequence);
  lowest_ = diagonal - args.back;
  highest_ = diagonal + args.ahead;
  if (args.shift) shift_ = head_of(args.shift, sequence.batch, head, queries);
  if (args.mask) mask_ = head_of(args.mask, sequence.batch, head, queries);
}

QueryBlock::Hidden QueryBlock::hidden_by_mask(Span keys) const {
  if (!mask_) return kNone;
  using Bytes = Vector<uint8_t, 4 * kLanes>;
  RowReader<uint8_t> mask(mask_, keys.count);
  uint8_t ones[sizeof(Bytes)];
  std::memset(ones, 1, sizeof ones);
  Bytes hidden{}, shown{};
  for (int64_t q = 0; q < queries_.count; ++q) {
    const uint8_t* row = mask(q, keys.start, keys.count);
    for_each_step<sizeof(Bytes)>(keys.count, [&](int64_t k, auto lanes) {
      const Bytes bytes = load_raw<Bytes>(row + k, lanes);
      hidden |= bytes;
      shown |= bytes == 0 ? load_raw<Bytes>(ones, lanes) : Bytes{};
    });
  }
  return !any((VecI)hidden != 0) ? kNone : any((VecI)shown != 0) ? kSome : kAll;
}

void QueryBlock::add_shift(Span keys, float* tile) const {
  with_float_type(shift_.dtype(), [&](auto type) {
    using T = decltype(type);
    RowReader<T> shift(shift_, kTileKeys);
    const auto read = [&](int64_t q, int64_t k, Partial lanes) {
      return load(shift(q, keys.start + k, lanes.count), lanes);
    };
    if (const int64_t row_bytes = shift_.row_axis().stride()) {
      const auto add = [](VecF score, VecF added) { return score + added; };
      if (!shift_.has_dense_rows())
        return combine_transposed(tile, keys.count, queries_.count, read, add);
      const auto in_place = [=, first = shift_.address(0, keys.start)](int64_t q, int64_t k,
                                                                       Partial lanes) {
        return load(reinterpret_cast<const T*>(first + q * row_bytes) + k, lanes);
      };
      return combine_transposed(tile, keys.count, queries_.count, in_place, add);
    }
    float of_key[kTileKeys];
    for (int64_t k = 0; k < keys.count; k += kLanes) {
      store(of_key + k,
            read(0, k, Partial{static_cast<int>(std::min<int64_t>(kLanes, keys.count - k))}));
    }
    for_each_score(keys.count, queries_.count, [&](int64_t k, int64_t q) {
      store(tile + k * kTileQueries + q, load(tile + k * kTileQueries + q) + of_key[k]);
    });
  });
}

void QueryBlock::finish_scores(Span keys, bool masked, float* tile) const {
  HalfRange* const range = args_.product_range;
  if (range && range->applies() &&
      overflow_at(args_.product_limit, tile, queries_.count, keys.count, kTileQueries))
    range->report(0);
  if (shift_ && !args_.shifts_scaled_scores) add_shift(keys, tile);
  // Within the tile, key - query runs from -kTileQueries to kTileKeys.
  const auto in_tile = [&](int64_t bound) {
    return static_cast<int32_t>(
        std::clamp(bound - (keys.start - queries_.start), -kTileQueries, kTileKeys));
  };
  const int32_t lowest = in_tile(lowest_), highest = in_tile(highest_);
  const float scale = args_.scale;
  const bool cut = lowest > -queries_.count + 1 || highest < keys.count - 1;
  for_each_score(keys.count, queries_.count, [=](int64_t k, int64_t q) {
    VecF score = load(tile + k * kTileQueries + q) * scale;
    if (cut) {
      const VecI distance = static_cast<int32_t>(k - q) - lane_index();
      score = distance < lowest ? splat(-kInfinity) : score;
      score = distance > highest ? splat(-kInfinity) : score;
    }
    store(tile + k * kTileQueries + q, score);
  });
  if (shift_ && args_.shifts_scaled_scores) add_shift(keys, tile);
  if (masked) {
    RowReader<int8_t> mask(mask_, kLanes);
    combine_transposed(
        tile, keys.count, queries_.count,
        [&](int64_t q, int64_t k, Partial lanes) {
          return load(mask(q, keys.start + k, lanes.count), lanes);
        },
        [](VecF score, VecF hides) { return hides != 0 ? splat(-kInfinity) : score; });
  }
}

void QueryBlock::drop(Span keys, float* tile) const {
  const int64_t first_row = head_ * sequence_.queries + queries_.start;
  const int64_t first_bit =
      sequence_.scores_before * args_.heads() + first_row * sequence_.keys + keys.start;
  const VecF kept = splat(1.0f / args_.keep_probability);
  const auto factors = [&](int64_t q, int64_t k, Partial lanes) {
    const int64_t bit = first_bit + q * sequence_.keys + k;
    uint32_t bits = 0;
    for (int64_t byte = (bit + lanes.count - 1) / 8; byte >= bit / 8; --byte) {
      bits = bits << 8 | args_.kept_bits.at<uint8_t>(0, byte);
    }
    return (splat(bits >> bit % 8) >> (VecU)lane_index() & 1) != 0 ? kept : VecF{};
  };
  combine_transposed(tile, keys.count, queries_.count, factors,
                     [](VecF a, VecF b) { return a * b; });
}

}  // namespace cann::CANN_ISA
