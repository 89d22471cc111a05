#include "kernels/paged_cache.h"

#include "kernels/indices.h"
#include "simd/loop.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

[[gnu::noinline, gnu::flatten]] void copy_pieces(const char* from, int64_t from_step, char* to,
                                                 int64_t to_step, int64_t pieces, int64_t bytes,
                                                 bool streams) {
  for (int64_t i = 0; i < pieces; ++i, from += from_step, to += to_step) {
    for_each_step<sizeof(VecU)>(bytes, [=](int64_t j, auto lanes) {
      maybe_streamed(streams, lanes,
                     [&](auto how) { store_raw(to + j, load_raw<VecU>(from + j, lanes), how); });
    });
  }
}

void copy_token(const PagedCache& cache, int64_t token, int64_t slot, bool into_cache,
                const Streaming& streaming) {
  const int64_t count = cache.tokens.columns(), bytes = count * cache.tokens.element_size();
  if (count == 0) return;
  if (cache.pieces == 0 || !cache.tokens.has_dense_rows()) {
    const Scratch<char> row(bytes);
    (into_cache ? cache.tokens : cache.slots)
        .gather(into_cache ? token : slot, 0, count, row.get());
    (into_cache ? cache.slots : cache.tokens)
        .scatter(into_cache ? slot : token, 0, count, row.get());
    return;
  }
  char *const outside = cache.tokens.address(token, 0), *const inside =
                                                            cache.slots.address(slot, 0);
  const int64_t piece = bytes / cache.pieces;
  const bool streams = cache.pieces == 1 && streaming.suits(into_cache ? inside : outside);
  if (into_cache) {
    copy_pieces(outside, piece, inside, cache.piece_step, cache.pieces, piece, streams);
  } else {
    copy_pieces(inside, cache.piece_step, outside, piece, cache.pieces, piece, streams);
  }
}

int64_t elements_of_token(const CacheCopyArgs& args) {
  return args.keys.tokens.columns() + args.values.tokens.columns();
}

int64_t total_bytes(const CacheCopyArgs& args) {
  return args.tokens * elements_of_token(args) * args.keys.tokens.element_size();
}

}  // namespace

void write_cache(const CacheCopyArgs& args) {
  parallel_by_target(args.tokens * elements_of_token(args) / 2, [&](TargetShare share) {
    const Streaming streaming(total_bytes(args));
    for (int64_t token = 0; token < args.tokens; ++token) {
      const int64_t slot = args.slots[token];
      if (slot < 0 || !share.has(slot)) continue;
      for (const PagedCache* cache : {&args.keys, &args.values})
        copy_token(*cache, token, slot, true, streaming);
    }
  });
}

void read_cache(const CacheCopyArgs& args) {
  parallel_rows(args.tokens, elements_of_token(args) / 2, [&](int64_t begin, int64_t end) {
    const Streaming streaming(total_bytes(args));
    for (int64_t token = begin; token < end; ++token) {
      for (const PagedCache* cache : {&args.keys, &args.values}) {
        if (args.slots[token] < 0) {
          cache->tokens.fill_rows(token, token + 1, 0);
        } else {
          copy_token(*cache, token, args.slots[token], false, streaming);
        }
      }
    }
  });
}

}  // namespace cann::CANN_ISA
