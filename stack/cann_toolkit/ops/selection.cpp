// Operators whose result is chosen by the values.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "opdev/parallel.h"
#include "opdev/scratch.h"
#include "ops/kernels/general.h"

namespace cann::ops {
namespace {

using Group = std::vector<int64_t>;  // Positions along an axis, in order.

// The groups are in the order of their values, or else of their first positions. NaN comes last.
std::vector<Group> equal_slices(const Tensor& x, AxisSplit split, bool by_value) {
  std::vector<Group> groups;
  with_wide_type(x.dtype, [&](auto wide) {
    const auto values = all_elements<decltype(wide)>(x);
    const auto below = [&](int64_t first, int64_t second) {
      for (int64_t line = 0; line < split.lines(); ++line) {
        const auto* start = &values[split.start(line, split.length)];
        const auto a = start[first * split.inner], b = start[second * split.inner];
        if (a != b && (a == a || b == b)) return a < b || b != b;
      }
      return false;
    };
    Group order(split.length);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), below);
    for (int64_t position : order) {
      if (groups.empty() || below(groups.back()[0], position)) groups.emplace_back();
      groups.back().push_back(position);
    }
  });
  if (!by_value) std::sort(groups.begin(), groups.end());
  return groups;
}

}  // namespace

CANN_OPERATOR(NonZero) {
  node.read_everything();
  const Tensor& x = node.input(0);
  const int64_t total = x.numel();
  const Scratch<int64_t> found(total + 1);
  int64_t count = 0;
  for (int64_t first = 0; first < total; first += 256) {
    double tile[256];
    const int64_t part = std::min<int64_t>(256, total - first);
    read_elements(x, first, 1, part, tile);
    for (int64_t i = 0; i < part; ++i) found[count] = first + i, count += tile[i] != 0;
  }
  int64_t* to = data_of<int64_t>(node.output(0, {x.rank(), count}, ACL_INT64));
  for (int dim = 0; dim < x.rank() && count > 0; ++dim, to += count) {
    // Neighbours mostly share a position along an outer dimension, which spares the division.
    const int64_t stride = x.strides[dim];
    for (int64_t i = 0, position = 0; i < count; ++i) {
      if (static_cast<uint64_t>(found[i] - position * stride) >= static_cast<uint64_t>(stride))
        position = stride == 1 ? found[i] : found[i] / stride;
      to[i] = position, found[i] -= position * stride;
    }
  }
}

CANN_OPERATOR(TopK) {
  const Tensor& x = node.input(0);
  const int axis = normalized_dim(node.integer("axis", -1), x);
  const AxisSplit split(x.shape, axis);
  const int64_t k = scalar<int64_t>(node.read(1));
  x.require_that(k >= 0 && k <= split.length, kInvalid, "k is ", k);
  const Tensor &values = node.output(0, x.shape.with(axis, k), x.dtype),
               &indices = node.output(1, x.shape.with(axis, k), ACL_INT64);
  const bool largest = node.integer("largest", 1);
  if (is_kernel_float(x.dtype) && split.length <= INT32_MAX) {
    return node.run([=, &x, &values, &indices] {
      dispatch::top_k_of_floats({{x, values, split}, indices, k, largest});
    });
  }
  with_wide_type(x.dtype, [&](auto wide) {
    using T = decltype(wide);
    node.run([=, &x, &values, &indices] {
      const Scratch<T> line(split.length);
      const Scratch<int64_t> order(split.length);
      const auto above = [](T a, T b) { return a > b || (a != a && b == b); };
      for (int64_t i = 0; k > 0 && i < split.lines(); ++i) {
        read_elements(x, split.start(i, split.length), split.inner, split.length, line.get());
        std::iota(order.get(), order.get() + split.length, 0);
        std::partial_sort(
            order.get(), order.get() + k, order.get() + split.length, [&](int64_t a, int64_t b) {
              return above(line[a], line[b]) ? largest : above(line[b], line[a]) ? !largest : a < b;
            });
        if (indices) write_elements(order.get(), indices, split.start(i, k), split.inner, k);
        for (int64_t j = 0; values && j < k; ++j)
          set_element(values, split.start(i, k) + j * split.inner, line[order[j]]);
      }
    });
  });
}

CANN_OPERATOR(Unique) {
  node.read_everything();
  const Tensor& x = node.input(0);
  const Shape whole = node.attribute("axis") ? x.shape : Shape{x.numel()};
  const int axis = checked_index(node.integer("axis", 0), whole.rank());
  const AxisSplit split(whole, axis);
  x.require_that(split.length == 0 || split.lines() > 0, kInvalid, "its slices must not be empty");
  const std::vector<Group> groups = equal_slices(x, split, node.integer("sorted", 1));
  const int64_t count = groups.size(), bytes = split.inner * x.element_size();
  const Tensor &y = node.output(0, whole.with(axis, count), x.dtype),
               &firsts = node.output(1, {count}, ACL_INT64),
               &inverse = node.output(2, {split.length}, ACL_INT64),
               &counts = node.output(3, {count}, ACL_INT64);
  node.run([=, &x, &y, &firsts, &inverse, &counts] {
    for (int64_t i = 0; i < count; ++i) {
      const Group& group = groups[i];
      for (int64_t outer = 0; outer < split.outer; ++outer) {
        std::memmove(y.data() + (outer * count + i) * bytes,
                     x.data() + (outer * split.length + group[0]) * bytes, bytes);
      }
      if (firsts) data_of<int64_t>(firsts)[i] = group[0];
      if (counts) data_of<int64_t>(counts)[i] = group.size();
      for (size_t j = 0; inverse && j < group.size(); ++j) data_of<int64_t>(inverse)[group[j]] = i;
    }
  });
}

}  // namespace cann::ops
