// Moving tokens to and from a paged cache. A slot is block * P + row, for blocks of P tokens.
#pragma once

#include <string_view>

#include "opdev/dispatch.h"
#include "opdev/matrix.h"

namespace cann {

// A cache and the [T, N, D] tokens that go with it, each with a row for a token.
struct PagedCache {
  Matrix slots, tokens;
  int64_t blocks, page;
  // A slot is so many dense pieces, this many bytes apart. 0 if it is strided in another way.
  int64_t pieces, piece_step;
};

struct CacheCopyArgs {
  const PagedCache &keys, &values;
  const int64_t* slots;  // One for each of the first `tokens` tokens.
  int64_t tokens;
};
// A token with a negative slot is skipped. Of two with one slot, the later one stays.
CANN_DECLARE_KERNEL(write_cache, CacheCopyArgs);
// A token with a negative slot gets zeros.
CANN_DECLARE_KERNEL(read_cache, CacheCopyArgs);

// `mode` is "Norm", for [blocks, P, N, D], or "PA_NZ", for [blocks, N * D / c, P, c].
inline PagedCache checked_cache(const Tensor& cache, const Tensor& tokens, const char* mode) {
  const std::string_view layout = mode ? mode : "Norm";
  require(layout == "Norm" || layout == "PA_NZ", kInvalid, "cache_mode is '", std::string(layout),
          "', but it must be Norm or PA_NZ");
  require(tokens.element_size() > 0 && tokens.element_size() <= 4, kInvalid, tokens.name, " is ",
          TypeName{tokens.dtype}, ", but an element must have 8 to 32 bits");
  cache.require_dtype_of(tokens);
  tokens.require_rank(layout == "Norm" ? 3 : 2, 3);
  cache.require_rank(4, 4);
  const Tensor view = layout == "Norm" ? cache : cache.transposed(1, 2);
  if (layout == "Norm") {
    cache.require_shape(cache.shape.before(2) + tokens.shape.from(1));
  } else {
    const int64_t width = tokens.shape.from(1).numel();
    cache.require_that(
        cache.shape[3] * cache.element_size() == 32 && cache.shape[1] * cache.shape[3] == width,
        kInvalid, "PA_NZ needs a token's ", width, " elements in pieces of 32 bytes");
  }
  const Matrix slots(view, 2);
  const int64_t pieces = slots.has_dense_rows() ? 1 : view.strides[3] == 1 ? view.shape[2] : 0;
  return {slots,         Matrix(tokens, 1),
          view.shape[0], view.shape[1],
          pieces,        view.strides[2] * view.element_size()};
}

inline void require_same_slots(const PagedCache& keys, const PagedCache& values) {
  require(keys.tokens.dtype() == values.tokens.dtype(), kInvalid,
          "value must have the dtype of key");
  require(keys.tokens.rows() == values.tokens.rows(), kInvalid, "key has ", keys.tokens.rows(),
          " tokens, but value has ", values.tokens.rows());
  require(keys.blocks == values.blocks && keys.page == values.page, kInvalid,
          "value_cache must have the ", keys.blocks, " blocks of ", keys.page,
          " tokens of key_cache");
}

}  // namespace cann
