#include "union_sparse_gen.h"

#include <algorithm>

#include "common/numbers.h"
#include "opdev/parallel.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

// Up to kUnionSize queries of one request.
struct Group {
  int64_t first_token = 0, queries = 0, keys = 0;
  int64_t last_key = 0;  // The last that the first query may see. Each later query sees one more.
};

// Where a request starts, and how much of its room it uses.
struct Extent {
  int64_t start, length;
};

// Lengths are read on the device, so only here can they be checked. `room` holds without totals.
Extent extent_of(const UnionSparseGenArgs::Lengths& lengths, int64_t request, int64_t room,
                 const char* side) {
  int64_t start = request * room;
  if (lengths.totals) {
    start = lengths.totals.at<int64_t>(request);
    const int64_t end = lengths.totals.at<int64_t>(request + 1);
    require((request > 0 || start == 0) && start <= end, kInvalid, "cu_sqlen_", side, " has ",
            start, " and then ", end, ", but it must start at 0 and never fall");
    room = end - start;
  }
  const int64_t length = lengths.used ? lengths.used.at<int32_t>(request) : room;
  require(length >= 0 && length <= room, kInvalid, "seq_used_", side, "[", request, "] is ", length,
          ", but it must be from 0 to ", room);
  return {start, length};
}

// Groups beyond those of the requests are empty.
Scratch<Group> groups_of(const UnionSparseGenArgs& args) {
  const int64_t count = args.sizes.columns(), tokens = args.counts.columns();
  Scratch<Group> groups(count);
  int64_t made = 0;
  for (int64_t b = 0; b < args.requests; ++b) {
    const auto [start, queries] =
        extent_of(args.queries, b, args.queries.totals ? 0 : args.max_queries, "q");
    const int64_t keys = extent_of(args.keys, b, INT32_MAX, "kv").length;
    require(start + queries <= tokens, kInvalid, "cu_sqlen_q reaches ", start + queries,
            ", but there are ", tokens, " queries");
    require(args.max_queries <= 0 || queries <= args.max_queries, kInvalid, "max_q_seqlen is ",
            args.max_queries, ", but request ", b, " has ", queries, " queries");
    require(keys <= args.max_blocks * kKeyBlock, kInvalid, "max_logical_blocks is ",
            args.max_blocks, ", but request ", b, " has ", keys, " keys");
    for (int64_t q = 0; q < queries; q += kUnionSize) {
      require(made < count, kInvalid, "totalq_union_num is ", count,
              ", but the requests have more groups");
      groups[made++] = {start + q, std::min(queries - q, kUnionSize), keys,
                        args.causal ? keys - queries + q : keys};
    }
  }
  std::fill(groups.get() + made, groups.get() + count, Group{});
  return groups;
}

// The mask of one block: `members` has a bit for each query that chose it.
CANN_INLINE void write_mask(const Group& group, int64_t block, int32_t members, int32_t* mask,
                            bool streams) {
  const auto within_block = [&](int64_t key) {
    return static_cast<int32_t>(std::clamp(key - block * kKeyBlock, -kUnionSize, kKeyBlock));
  };
  const int32_t end = within_block(group.keys), last_key = within_block(group.last_key);
  const bool whole = end == kKeyBlock && last_key >= kKeyBlock - 1;
  for (int t = 0; t < kKeyBlock; t += kLanes) {
    VecI bits = splat(members);
    if (!whole) {
      const VecI key = lane_index() + t;
      const VecI blind = min(max(key - last_key, VecI{}), splat(int32_t{kUnionSize}));
      bits = key < end ? bits >> blind << blind : VecI{};
    }
    maybe_streamed(streams, Full{}, [&](auto how) { store_raw(mask + t, bits, how); });
  }
}

// One thread's unions. Each query marks its blocks in a table, which is then read in order.
class Unions {
 public:
  explicit Unions(const UnionSparseGenArgs& args)
      : args_(args),
        chosen_(args.chosen),
        blocks_(args.blocks),
        mask_(args.mask),
        streaming_(args.mask.has_dense_rows()
                       ? args.mask.rows() * args.mask.columns() * sizeof(int32_t)
                       : 0) {}

  void write(int64_t head, int64_t index, const Group& group) {
    const int64_t row = head * args_.sizes.columns() + index,
                  limit = ceil_div(group.keys, kKeyBlock);
    int32_t *blocks = blocks_(row), *mask = mask_(row);
    const bool streams = streaming_.suits(mask);
    int32_t size = 0;
    for (int64_t first = 0, next; first < limit; first = next) {
      const int64_t count = std::min(limit - first, kWindow);
      next = mark(head, group, first, count, limit);
      for_each_marked(count, [&](int64_t place, int32_t members) {
        blocks[size] = static_cast<int32_t>(first + place);
        write_mask(group, first + place, members, mask + size++ * kKeyBlock, streams);
      });
    }
    args_.sizes.at<int32_t>(head, index) = size;
    for (int64_t r = size; r < args_.blocks.columns(); ++r) {
      blocks[r] = -1;
      write_mask(group, 0, 0, mask + r * kKeyBlock, streams);
    }
  }

 private:
  // The table covers this many blocks, half a million keys. A longer request takes it again.
  static constexpr int64_t kWindow = 4096;

  // Marks the blocks [first, first + count). Returns the least chosen one after them, or `limit`.
  int64_t mark(int64_t head, const Group& group, int64_t first, int64_t count, int64_t limit) {
    int64_t next = limit;
    for (int64_t i = 0; i < group.queries; ++i) {
      const int64_t token = group.first_token + i;
      const int64_t entries =
          std::min<int64_t>(args_.counts.at<int32_t>(head, token), args_.chosen.columns());
      const int32_t* ids = chosen_(head * args_.counts.columns() + token);
      for (int64_t k = 0; k < entries; ++k) {
        const int64_t place = ids[k] - first;
        if (place >= count) {
          next = std::min<int64_t>(next, ids[k]);
        } else if (place >= 0) {
          members_[place] |= 1 << i;
        }
      }
    }
    return next;
  }

  // Calls visit(place, members) in order, and leaves the table clear.
  template <class F>
  void for_each_marked(int64_t count, F visit) {
    for (int64_t at = 0; at < count; at += sizeof(uint64_t)) {
      uint64_t eight = load_raw<uint64_t>(members_ + at);
      store_raw(members_ + at, uint64_t{0});
      while (eight != 0) {
        const int shift = __builtin_ctzll(eight) & ~7;
        visit(at + shift / 8, eight >> shift & 0xFF);
        eight &= ~(uint64_t{0xFF} << shift);
      }
    }
  }

  const UnionSparseGenArgs& args_;
  RowReader<int32_t> chosen_;
  RowWriter<int32_t> blocks_, mask_;
  const Streaming streaming_;
  uint8_t members_[kWindow] = {};
};

}  // namespace

void union_sparse_gen(const UnionSparseGenArgs& args) {
  const Scratch<Group> groups = groups_of(args);
  const int64_t count = args.sizes.columns();
  parallel_rows(args.mask.rows(), args.mask.columns(), [&](int64_t begin, int64_t end) {
    Unions unions(args);
    for (int64_t row = begin; row < end; ++row)
      unions.write(row / count, row % count, groups[row % count]);
  });
}

}  // namespace cann::CANN_ISA
