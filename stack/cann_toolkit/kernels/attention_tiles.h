// Attention works on transposed tiles of scores, [keys, queries]. Each query is then a lane, so the
// softmax needs no reduction across lanes, and a tile is a right operand of Cube as it stands.
#pragma once

#include <algorithm>

#include "cube/pack.h"
#include "kernels/attention_rows.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {

// A tile and a panel of queries of 64 features fit in the first-level cache together. The keys are
// whole register tiles and whole vectors.
inline constexpr int64_t kTileQueries = 64;
inline constexpr int64_t kTileKeys = 96;
inline constexpr int64_t kTileSize = kTileKeys * kTileQueries;

// Rows of a [tokens, D] matrix packed for Cube, to be summed over either D or the tokens.
class PackedTokens {
 public:
  enum Side : bool { kLeft, kRight };
  enum Depth : bool { kOverTokens, kOverFeatures };

  PackedTokens(cube::Engine engine, Side side, Depth depth)
      : engine_(engine), side_(side), depth_(depth), block_(engine) {}

  void pack(const Matrix& tokens, Span rows);
  void pack(const TokenRows& tokens, int64_t head, Span rows);

  // From a token on.
  cube::LeftWords left(int64_t token) const {
    const int64_t skip = depth_ == kOverFeatures
                             ? token * left_.row_bytes
                             : cube::words_in(engine_, token) * int64_t{sizeof(cube::Word)};
    return {static_cast<const char*>(left_.data) + skip, left_.row_bytes};
  }
  cube::RightWords right() const { return right_; }

 private:
  void pack_lines(const cube::Operand& tokens, Span rows, Span features);

  cube::Engine engine_;
  Side side_;
  Depth depth_;
  cube::PackedBlock block_;
  cube::LeftWords left_{};
  cube::RightWords right_{};
};

// A tile of floats as an operand. `spare` holds the words if the engine's are not floats.
cube::RightWords tile_as_right(cube::Engine engine, const float* tile, int64_t keys,
                               cube::Word* spare);
cube::LeftWords tile_as_left(cube::Engine engine, const float* tile, int64_t keys, int64_t queries,
                             cube::Word* spare);

// Writes [features, kTileQueries] sums, each query times its factor, to the rows `queries` of
// `out`.
void store_transposed(const float* sums, const float* factors, const Matrix& out, Span queries);

// Calls body(key, first query) for each vector of a tile.
template <class F>
CANN_INLINE void for_each_score(int64_t keys, int64_t queries, F body) {
  for (int64_t q = 0; q < queries; q += kLanes) {
    for (int64_t k = 0; k < keys; ++k) body(k, q);
  }
}

// A block of queries of one head, with what masks, shifts and drops its scores.
class QueryBlock {
 public:
  QueryBlock(const AttentionArgs& args, const AttentionSequence& sequence, int64_t head,
             Span queries);

  // Calls visit(keys) for each tile that is not wholly hidden. `tile` then has the scaled scores,
  // and -infinity where they are hidden.
  template <class F>
  void for_each_tile(cube::Engine engine, const PackedTokens& keys, const PackedTokens& queries,
                     float* tile, F visit) const {
    const int64_t first = std::max<int64_t>(queries_.start + lowest_, 0) / kTileKeys * kTileKeys;
    const int64_t end = std::min(queries_.start + queries_.count + highest_, sequence_.keys);
    for (int64_t k = first; k < end; k += kTileKeys) {
      const Span part{k, std::min(kTileKeys, end - k)};
      const Hidden hidden = hidden_by_mask(part);
      if (hidden == kAll) continue;
      cube::multiply_words(engine, keys.left(k), queries.right(), {tile, kTileQueries}, part.count,
                           queries_.count, cube::words_in(engine, args_.features()), false);
      finish_scores(part, hidden == kSome, tile);
      visit(part);
    }
  }

  bool drops() const { return static_cast<bool>(args_.kept_bits); }
  // Multiplies each element by 0 or by 1 / keep_probability.
  void drop(Span keys, float* tile) const;

 private:
  enum Hidden { kNone, kSome, kAll };
  Hidden hidden_by_mask(Span keys) const;
  void add_shift(Span keys, float* tile) const;
  void finish_scores(Span keys, bool masked, float* tile) const;

  const AttentionArgs& args_;
  const AttentionSequence& sequence_;
  const int64_t head_;
  const Span queries_;
  int64_t lowest_, highest_;  // Of key - query, where that is visible.
  Matrix shift_, mask_;
};

}  // namespace cann::CANN_ISA
