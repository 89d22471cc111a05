#include "scatter_slices.h"

#include "kernels/indices.h"
#include "simd/loop.h"

namespace cann::CANN_ISA {
namespace {

// The hardware cannot guess the next target, and a store has to read its line first. So many
// updates ahead, a short slice has arrived in time.
constexpr int64_t kUpdatesAhead = 4;

// One dimension at a time, so that the loop over the updates is short and simple.
template <class Index>
void find_rows(const ScatterSlicesArgs& args, int64_t begin, int64_t end, int64_t* rows) {
  std::fill(rows + begin, rows + end, 0);
  const Axis updates = args.indices.row_axis();
  for (int dim = 0; dim < args.sizes.rank(); ++dim) {
    const int64_t size = args.sizes[dim];
    const char* column = args.indices.address(0, dim);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = *reinterpret_cast<const Index*>(column + updates.offset(i));
      rows[i] = rows[i] * size + index_within(index, 0, size, "indices");
    }
  }
}

// Inline, since a call to memcpy costs more than a short slice does.
CANN_INLINE void copy_bytes(const char* from, char* to, int64_t count, const char* upcoming) {
  for_each_step<sizeof(VecI)>(count, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
    __builtin_prefetch(upcoming + j, 1);
    store_raw(to + j, load_raw<VecI>(from + j, lanes), lanes);
  });
}

}  // namespace

void scatter_slices(const ScatterSlicesArgs& args) {
  const Matrix& target = args.target;
  const int64_t count = args.indices.rows(), width = target.columns();
  const int64_t bytes = width * target.element_size();
  // All are checked before any is written.
  const Scratch<int64_t> rows(count);
  parallel_rows(count, args.sizes.rank(), [&](int64_t begin, int64_t end) {
    const auto find = args.indices.dtype() == ACL_INT32 ? find_rows<int32_t> : find_rows<int64_t>;
    find(args, begin, end, rows.get());
  });
  if (width == 0) return;
  parallel_by_target(count * width, [&](TargetShare share) {
    RowReader<char> updates(args.updates, bytes);
    for (int64_t update = 0; update < count; ++update) {
      const int64_t row = rows[update];
      if (!share.has(row)) continue;
      if (target.has_dense_rows()) {
        const int64_t later = rows[std::min(update + kUpdatesAhead, count - 1)];
        const char* upcoming = target.address(share.has(later) ? later : row, 0);
        copy_bytes(updates(update), target.address(row, 0), bytes, upcoming);
      } else {
        target.scatter(row, 0, width, updates(update));
      }
    }
  });
}

}  // namespace cann::CANN_ISA
