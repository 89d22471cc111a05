#include "kernels/spread_rows.h"

#include <algorithm>

#include "opdev/parallel.h"
#include "simd/loop.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

[[gnu::noinline, gnu::flatten]] void copy_row(const char* from, char* to, int64_t bytes,
                                              int64_t ahead, bool streams) {
  for_each_step<sizeof(VecU)>(bytes, [=](int64_t j, auto lanes) {
    if (!streams)
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(to + j) + ahead),
                         0, 2);
    maybe_streamed(streams, lanes,
                   [&](auto how) { store_raw(to + j, load_raw<VecU>(from + j, lanes), how); });
  });
}

}  // namespace

// Token by token, so that each is read from memory once.
void spread_rows(const Matrix& tokens, const Matrix& row_of_slot, int64_t top_k,
                 const Matrix& permuted) {
  const int64_t bytes = tokens.columns() * tokens.element_size();
  if (bytes == 0) return;
  parallel_rows(tokens.rows(), tokens.columns() * top_k, [&](int64_t begin, int64_t end) {
    RowReader<char> reader(tokens, bytes);
    RowWriter<char> writer(permuted, bytes);
    const Streaming streaming(permuted.has_dense_rows() ? permuted.rows() * bytes : 0);
    for (int64_t t = begin; t < end; ++t) {
      const char* token = reader(t);
      for (int64_t slot = t * top_k; slot < (t + 1) * top_k; ++slot) {
        const int64_t row = row_of_slot.at<int32_t>(slot);
        if (row < 0 || row >= permuted.rows()) continue;
        // The hardware cannot guess the next row, and a store has to read its line first.
        const int64_t next = row_of_slot.at<int32_t>(std::min(slot + 1, end * top_k - 1));
        const int64_t ahead = (next - row) * permuted.row_axis().stride();
        char* to = writer(row);
        copy_row(token, to, bytes, ahead, streaming.suits(to));
      }
    }
  });
}

}  // namespace cann::CANN_ISA
