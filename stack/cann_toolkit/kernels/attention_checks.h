// What the attention operators share in their op_api.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "kernels/attention.h"

namespace cann {

// A view as [B, N, S, D]. `layout` has a letter for each dimension: those four, T for the tokens
// of all sequences, or H for `heads` heads with their features.
inline Tensor as_heads(const Tensor& tensor, std::string_view layout, int64_t heads = 0) {
  tensor.require_rank(layout.size(), layout.size());
  Tensor view = tensor;
  std::string letters(layout);
  std::replace(letters.begin(), letters.end(), 'T', 'S');
  if (letters.back() == 'H') {
    tensor.require_that(heads > 0 && tensor.shape[-1] % heads == 0, kInvalid,
                        "its last dimension must hold ", heads, " whole heads");
    view = view.split(-1, heads);
    letters.back() = 'N';
    letters += 'D';
  }
  if (letters.size() == 3) {
    view = view.split(0, 1);
    letters = 'B' + letters;
  }
  for (int dim = 0; dim < 2; ++dim) {
    const int found = static_cast<int>(letters.find("BN"[dim]));
    view = view.transposed(dim, found);
    std::swap(letters[dim], letters[found]);
  }
  return view;
}

inline std::string_view one_of(const char* given, const char* name,
                               std::initializer_list<std::string_view> allowed) {
  require(given != nullptr, kNullArgument, name, " is null");
  for (std::string_view known : allowed) {
    if (known == given) return known;
  }
  std::string list;
  for (std::string_view known : allowed) list.append(list.empty() ? "" : ", ").append(known);
  fail(kInvalid, name, " is '", given, "', but it must be one of ", list);
}

// How one side of a batch is cut into sequences.
struct SequenceLengths {
  const char* name;
  std::vector<int64_t> values;  // If there are none, each sequence is `room` long.
  bool cumulative;              // Then they are the ends of sequences that share the `room`.
  int64_t room;

  int64_t first(int64_t b) const { return cumulative && b > 0 ? values[b - 1] : 0; }
  int64_t length(int64_t b) const {
    return values.empty() ? room : values[values.size() == 1 ? 0 : b] - first(b);
  }

  void require_fit(int64_t batch) const {
    const int64_t count = values.size();
    require(count >= batch || (!cumulative && count <= 1), kInvalid, name, " has ", count,
            " entries, but there are ", batch, " sequences");
    for (int64_t b = 0; b < std::min(batch, count); ++b) {
      require(values[b] >= first(b) && values[b] <= room, kInvalid, name, "[", b, "] is ",
              values[b], ", but it must be from ", first(b), " to ", room);
    }
  }
};

inline std::vector<AttentionSequence> cut_into_sequences(int64_t batch,
                                                         const SequenceLengths& queries,
                                                         const SequenceLengths& keys) {
  queries.require_fit(batch);
  keys.require_fit(batch);
  std::vector<AttentionSequence> sequences;
  for (int64_t b = 0; b < batch; ++b) {
    sequences.push_back({queries.cumulative ? 0 : b, queries.first(b), queries.length(b),
                         keys.first(b), keys.length(b), 0, 0, b});
  }
  return sequences;
}

inline void require_block_table(const Tensor& table, int64_t batch) {
  table.require_dtype({ACL_INT32});
  table.require_rank(2, 2);
  table.require_that(table.shape[0] >= batch, kInvalid, "it needs a row for each of the ", batch,
                     " sequences");
}

// For the second phase: every block that holds a key is one of the cache's.
inline void require_blocks_in_cache(const AttentionArgs& args) {
  if (!args.block_table) return;
  const int64_t blocks = args.key.shape[0], page = args.key.shape[2];
  for (const AttentionSequence& sequence : args.sequences) {
    for (int64_t column = 0; sequence.queries > 0 && column * page < sequence.keys; ++column) {
      const int64_t block = args.block_table.at<int32_t>(sequence.number, column);
      require(block >= 0 && block < blocks, kInvalid, "block_table[", sequence.number, ", ", column,
              "] is ", block, ", but the cache has ", blocks, " blocks");
    }
  }
}

// Calls visit(rows) with each [N, S, D] part of a [B, N, S, D] result that belongs to no sequence.
template <class F>
void for_each_padding(const Tensor& result, const std::vector<AttentionSequence>& sequences,
                      F visit) {
  if (!result || static_cast<int64_t>(sequences.size()) != result.shape[0]) return;
  for (const AttentionSequence& sequence : sequences) {
    const int64_t rest = result.shape[2] - sequence.queries;
    if (rest > 0)
      visit(Matrix(result.selected(0, sequence.batch).narrowed(1, sequence.queries, rest)));
  }
}

inline void fill_padding(const Tensor& result, const std::vector<AttentionSequence>& sequences,
                         uint8_t byte) {
  for_each_padding(result, sequences,
                   [&](const Matrix& rows) { rows.fill_rows(0, rows.rows(), byte); });
}

}  // namespace cann
