// Operators that read or write where their indices say. Each index is checked.
#include <algorithm>
#include <cstring>

#include "opdev/parallel.h"
#include "ops/arithmetic.h"
#include "ops/kernels/general.h"
#include "ops/vectorised.h"

namespace cann::ops {
namespace {

const Tensor& indices_of(const Node& node) {
  node.input(1).require_dtype({ACL_INT32, ACL_INT64});
  return node.input(1);
}

// Indices are turned into offsets this many at a time.
constexpr int64_t kTile = 256;

// Adds to each offset `scale` times one of the indices from `first` on, which are `step` apart.
void add_indices(const Tensor& indices, int64_t first, int64_t step, int64_t count, int64_t size,
                 int64_t scale, int64_t* offsets) {
  const auto add = [=](const auto* from) {
    // With no branch, so that it is vectorised. A bad index leaves the top bit set.
    uint64_t bad = 0;
    run_vectorised([=, &bad] {
      uint64_t found = 0;
      for (int64_t i = 0; i < count; ++i) {
        const int64_t given = from[i * step];
        const uint64_t index = given + (given < 0 ? size : 0);
        found |= index | (size - 1 - index);
        offsets[i] += scale == 1 ? index : index * scale;
      }
      bad = found;
    });
    for (int64_t i = 0; bad >> 63 && i < count; ++i) checked_index(from[i * step], size);
  };
  indices.dtype == ACL_INT32 ? add(data_of<int32_t>(indices) + first)
                             : add(data_of<int64_t>(indices) + first);
}

// Calls visit(first, count, offsets) for the blocks [begin, end), a tile at a time. A locator has
// rows of blocks, and locate(row, column, count, offsets) gives the offsets of some in one row.
template <class Locator, class F>
void for_each_tile(const Locator& locator, int64_t begin, int64_t end, F visit) {
  int64_t offsets[kTile], row = begin / locator.columns, column = begin % locator.columns;
  for (int64_t first = begin; first < end; first += kTile) {
    const int64_t count = std::min(kTile, end - first);
    for (int64_t done = 0, part; done < count; done += part) {
      part = std::min(count - done, locator.columns - column);
      locator.locate(row, column, part, offsets + done);
      if ((column += part) == locator.columns) column = 0, ++row;
    }
    visit(first, count, offsets);
  }
}

// The output is blocks of `block` elements of input 0.
template <class Locator>
void gather(Node& node, const Shape& shape, int64_t block, Locator locator) {
  const Tensor &x = node.input(0), &y = node.output(0, shape, x.dtype);
  if (y.numel() == 0) return;
  with_same_size_type(x, [&](auto type) {
    using T = decltype(type);
    node.run([=, &x, &y] {
      const auto copy = [=, &x, &y](int64_t first, int64_t count, const int64_t* offsets) {
        const T* const from = data_of<T>(x);
        T* const to = data_of<T>(y);
        if (block == 1) {
#pragma GCC unroll 4
          for (int64_t i = 0; i < count; ++i) to[first + i] = from[offsets[i]];
          return;
        }
        for (int64_t i = 0; i < count; ++i)
          std::memmove(to + (first + i) * block, from + offsets[i], block * sizeof(T));
      };
      parallel_rows(y.numel() / block, block + 3,
                    [&](int64_t begin, int64_t end) { for_each_tile(locator, begin, end, copy); });
    });
  });
}

// Combines `count` updates into the elements of y from `offset` on.
template <class T>
void combine_into(const Tensor& y, int64_t offset, const Tensor& updates, int64_t first,
                  int64_t count, T (*combine)(T, T)) {
  T totals[kTile], terms[kTile];
  for (int64_t done = 0; done < count; done += kTile) {
    const int64_t part = std::min(kTile, count - done);
    read_elements(y, offset + done, 1, part, totals);
    read_elements(updates, first + done, 1, part, terms);
    for (int64_t i = 0; i < part; ++i) totals[i] = combine(totals[i], terms[i]);
    write_elements(totals, y, offset + done, 1, part);
  }
}

// The other way round: the blocks of input 2 are combined, in order, into a copy of input 0.
template <class Locator>
void scatter(Node& node, const Shape& updates_shape, int64_t block, Locator locator) {
  const Tensor &x = node.input(0), &updates = node.input(2), &y = node.output(0, x.shape, x.dtype);
  updates.require_dtype_of(x);
  updates.require_shape(updates_shape);
  enum { kNone, kAdd };
  const int mode = choice(node, "reduction", {"none", "add", "mul", "max", "min"});
  const auto apply = [=, &updates, &y](int64_t first, int64_t count, const int64_t* offsets) {
    if (mode == kNone) {
      return with_same_size_type(y, [&](auto type) {
        auto *to = data_of<decltype(type)>(y),
             *from = data_of<decltype(type)>(updates) + first * block;
        for (int64_t i = 0; block == 1 && i < count; ++i) to[offsets[i]] = from[i];
        for (int64_t i = 0; block > 1 && i < count; ++i)
          std::memmove(to + offsets[i], from + i * block, block * sizeof type);
      });
    }
    if (mode == kAdd && y.dtype == ACL_FLOAT) {
      float *to = data_of<float>(y), *from = data_of<float>(updates) + first * block;
      for (int64_t i = 0; i < count; ++i, from += block) {
        for (int64_t j = 0; j < block; ++j) to[offsets[i] + j] += from[j];
      }
      return;
    }
    with_wide_type(y.dtype, [&](auto wide) {
      using T = decltype(wide);
      T (*const combiners[])(T, T) = {sum_of<T>, product_of<T>, greater_of<T>, lesser_of<T>};
      for (int64_t i = 0; i < count; ++i)
        combine_into(y, offsets[i], updates, (first + i) * block, block, combiners[mode - kAdd]);
    });
  };
  node.run([=, &x, &updates, &y] {
    dispatch::copy_strided_view({x, y});
    if (updates.numel() > 0) for_each_tile(locator, 0, updates.numel() / block, apply);
  });
}

// For Gather.
struct AxisLocator {
  void locate(int64_t row, int64_t column, int64_t count, int64_t* offsets) const {
    std::fill_n(offsets, count, row * split.length * split.inner);
    add_indices(indices, column, 1, count, split.length, split.inner, offsets);
  }

  const Tensor& indices;
  AxisSplit split;
  int64_t columns = indices.numel();
};

// For GatherElements and ScatterElements.
struct ElementLocator {
  explicit ElementLocator(const Node& node)
      : x(node.input(0)),
        indices(indices_of(node)),
        axis(normalized_dim(node.integer("axis", 0), x)) {
    indices.require_rank(x.rank(), x.rank());
    for (int i = 0; i < x.rank(); ++i)
      indices.require_that(i == axis || indices.shape[i] <= x.shape[i], kInvalid, "the data is ",
                           x.shape);
    columns = indices.shape[-1];
  }

  void locate(int64_t row, int64_t column, int64_t count, int64_t* offsets) const {
    int64_t start = 0;
    for (int64_t dim = x.rank() - 1, rest = row; dim-- > 0; rest /= indices.shape[dim]) {
      if (dim != axis) start += rest % indices.shape[dim] * x.strides[dim];
    }
    const int64_t step = axis != x.rank() - 1;
    run_vectorised([=] {
      int64_t offset = start + column * step;
      for (int64_t i = 0; i < count; ++i, offset += step) offsets[i] = offset;
    });
    add_indices(indices, row * columns + column, 1, count, x.shape[axis], x.strides[axis], offsets);
  }

  const Tensor &x, &indices;
  int axis;
  int64_t columns;
};

// For GatherND and ScatterND. A row is one of the batch.
struct SliceLocator {
  explicit SliceLocator(const Node& node)
      : x(node.input(0)), indices(indices_of(node)), batch(node.integer("batch_dims", 0)) {
    indices.require_that(batch >= 0 && batch < indices.rank() &&
                             batch + indices.shape[-1] <= x.rank() &&
                             indices.shape.before(batch) == x.shape.before(batch),
                         kInvalid, "the data is ", x.shape);
    slice = x.shape.from(batch + indices.shape[-1]);
    shape = indices.shape.before(-1) + slice;
    columns = indices.shape.before(-1).from(batch).numel();
  }

  void locate(int64_t row, int64_t column, int64_t count, int64_t* offsets) const {
    std::fill_n(offsets, count, batch > 0 ? row * x.strides[batch - 1] : 0);
    for (int64_t j = 0, depth = indices.shape[-1]; j < depth; ++j) {
      add_indices(indices, (row * columns + column) * depth + j, depth, count, x.shape[batch + j],
                  x.strides[batch + j], offsets);
    }
  }

  const Tensor &x, &indices;
  int64_t batch, columns;
  Shape slice, shape;
};

}  // namespace

CANN_OPERATOR(Gather) {
  const Tensor &x = node.input(0), &indices = indices_of(node);
  const int axis = normalized_dim(node.integer("axis", 0), x);
  const AxisSplit split(x.shape, axis);
  gather(node, x.shape.before(axis) + indices.shape + x.shape.from(axis + 1), split.inner,
         AxisLocator{indices, split});
}

CANN_OPERATOR(GatherElements) { gather(node, node.input(1).shape, 1, ElementLocator(node)); }

CANN_OPERATOR(ScatterElements) { scatter(node, node.input(1).shape, 1, ElementLocator(node)); }

CANN_OPERATOR(GatherND) {
  const SliceLocator locator(node);
  gather(node, locator.shape, locator.slice.numel(), locator);
}

CANN_OPERATOR(ScatterND) {
  const SliceLocator locator(node);
  scatter(node, locator.shape, locator.slice.numel(), locator);
}

}  // namespace cann::ops
