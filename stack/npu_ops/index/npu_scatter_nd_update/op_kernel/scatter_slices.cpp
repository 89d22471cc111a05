#include "scatter_slices.h"

#include "kernels/indices.h"
#include "simd/loop.h"

namespace cann::CANN_ISA {
namespace {

int64_t target_row(const ScatterSlicesArgs& args, int64_t update) {
  int64_t row = 0;
  for (int dim = 0; dim < args.sizes.rank(); ++dim) {
    const int64_t size = args.sizes[dim];
    row = row * size + index_within(index_at(args.indices, update, dim), 0, size, "indices");
  }
  return row;
}

// Inline, since a call to memcpy costs more than a short slice does.
CANN_INLINE void copy_bytes(const char* from, char* to, int64_t count) {
  for_each_step<sizeof(VecI)>(count, [=](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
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
    for (int64_t update = begin; update < end; ++update) rows[update] = target_row(args, update);
  });
  if (width == 0) return;
  parallel_by_target(count * width, [&](TargetShare share) {
    RowReader<char> updates(args.updates, bytes);
    for (int64_t update = 0; update < count; ++update) {
      const int64_t row = rows[update];
      if (!share.has(row)) continue;
      if (target.has_dense_rows()) {
        copy_bytes(updates(update), target.address(row, 0), bytes);
      } else {
        target.scatter(row, 0, width, updates(update));
      }
    }
  });
}

}  // namespace cann::CANN_ISA
