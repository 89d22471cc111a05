// Operators that read or write where their indices say. Each index is checked.
#include <cstring>

#include "model/nodes/arithmetic.h"
#include "model/nodes/elements.h"
#include "opdev/parallel.h"

namespace cann::model {
namespace {

const Tensor& indices_of(const Node& node) {
  node.input(1).require_dtype({ACL_INT32, ACL_INT64});
  return node.input(1);
}

int64_t index_at(const Tensor& indices, int64_t i, int64_t size) {
  return checked_index(
      indices.dtype == ACL_INT32 ? data_of<int32_t>(indices)[i] : data_of<int64_t>(indices)[i],
      size);
}

// Block i of the output is the `block` elements of input 0 from locate(i) on.
template <class F>
void gather(Node& node, const Shape& shape, int64_t block, F locate) {
  const Tensor &x = node.input(0), &y = node.output(0, shape, x.dtype);
  if (y.numel() == 0) return;
  node.run([=, &x, &y, size = x.element_size()] {
    parallel_rows(y.numel() / block, block, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        std::memmove(y.data() + i * block * size, x.data() + locate(i) * size, block * size);
    });
  });
}

// The other way round: block i of input 2 is combined into a copy of input 0.
template <class F>
void scatter(Node& node, const Shape& updates_shape, int64_t block, F locate) {
  const Tensor &x = node.input(0), &updates = node.input(2), &y = node.output(0, x.shape, x.dtype);
  updates.require_dtype_of(x);
  updates.require_shape(updates_shape);
  with_wide_type(x.dtype, [&](auto wide) {
    using T = decltype(wide);
    const std::string_view mode = node.text("reduction", "none");
    T (*const combine)(T, T) = mode == "add"   ? sum_of<T>
                               : mode == "mul" ? product_of<T>
                               : mode == "max" ? greater_of<T>
                               : mode == "min" ? lesser_of<T>
                                               : nullptr;
    require(combine || mode == "none", kInvalid, "the reduction '", std::string(mode),
            "' is not supported");
    node.run([=, &x, &updates, &y, size = x.element_size()] {
      std::memmove(y.data(), x.data(), bytes_of(x));
      for (int64_t from = 0, end = updates.numel(); from < end; from += block) {
        const int64_t to = locate(from / block);
        if (!combine)
          std::memmove(y.data() + to * size, updates.data() + from * size, block * size);
        for (int64_t j = 0; combine && j < block; ++j)
          set_element(y, to + j, combine(element<T>(y, to + j), element<T>(updates, from + j)));
      }
    });
  });
}

// For GatherElements and ScatterElements.
auto element_locator(const Node& node) {
  const Tensor &x = node.input(0), &indices = indices_of(node);
  const int axis = normalized_dim(node.integer("axis", 0), x);
  indices.require_rank(x.rank(), x.rank());
  for (int i = 0; i < x.rank(); ++i)
    indices.require_that(i == axis || indices.shape[i] <= x.shape[i], kInvalid, "the data is ",
                         x.shape);
  return [&x, &indices, axis](int64_t i) {
    int64_t offset = index_at(indices, i, x.shape[axis]) * x.strides[axis];
    for (int dim = x.rank(); dim-- > 0; i /= indices.shape[dim]) {
      if (dim != axis) offset += i % indices.shape[dim] * x.strides[dim];
    }
    return offset;
  };
}

// For GatherND and ScatterND.
struct SliceLocator {
  explicit SliceLocator(const Node& node)
      : x(node.input(0)), indices(indices_of(node)), batch(node.integer("batch_dims", 0)) {
    indices.require_that(batch >= 0 && batch < indices.rank() &&
                             batch + indices.shape[-1] <= x.rank() &&
                             indices.shape.before(batch) == x.shape.before(batch),
                         kInvalid, "the data is ", x.shape);
    slice = x.shape.from(batch + indices.shape[-1]);
    shape = indices.shape.before(-1) + slice;
    per_batch = indices.shape.before(-1).from(batch).numel();
  }

  int64_t operator()(int64_t i) const {
    int64_t offset = batch > 0 ? i / per_batch * x.strides[batch - 1] : 0;
    for (int64_t j = 0, depth = indices.shape[-1]; j < depth; ++j)
      offset += index_at(indices, i * depth + j, x.shape[batch + j]) * x.strides[batch + j];
    return offset;
  }

  const Tensor &x, &indices;
  int64_t batch, per_batch;
  Shape slice, shape;
};

}  // namespace

MODEL_OPERATOR(Gather) {
  const Tensor &x = node.input(0), &indices = indices_of(node);
  const int axis = normalized_dim(node.integer("axis", 0), x);
  const AxisSplit split(x.shape, axis);
  gather(node, x.shape.before(axis) + indices.shape + x.shape.from(axis + 1), split.inner,
         [&indices, split, count = indices.numel()](int64_t i) {
           return (i / count * split.length + index_at(indices, i % count, split.length)) *
                  split.inner;
         });
}

MODEL_OPERATOR(GatherElements) { gather(node, node.input(1).shape, 1, element_locator(node)); }

MODEL_OPERATOR(ScatterElements) { scatter(node, node.input(1).shape, 1, element_locator(node)); }

MODEL_OPERATOR(GatherND) {
  const SliceLocator locator(node);
  gather(node, locator.shape, locator.slice.numel(), locator);
}

MODEL_OPERATOR(ScatterND) {
  const SliceLocator locator(node);
  scatter(node, locator.shape, locator.slice.numel(), locator);
}

}  // namespace cann::model
