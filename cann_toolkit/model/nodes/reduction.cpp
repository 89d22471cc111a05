// Reductions and running totals. Floats are summed in double precision.
#include <algorithm>
#include <cmath>
#include <limits>

#include "model/nodes/arithmetic.h"
#include "model/nodes/elements.h"
#include "opdev/matrix.h"
#include "opdev/parallel.h"

namespace cann::model {
namespace {

// fold(values, count) makes one result from the elements that a position gathers.
template <class T, class Result>
void reduce(Node& node, unsigned axes, aclDataType out_dtype,
            std::function<Result(const T*, int64_t)> fold) {
  const Tensor& x = node.input(0);
  // A view with the reduced dimensions last, whose rows are what each result gathers.
  Tensor view = x;
  view.shape = view.strides = {};
  Shape shape;
  int kept = 0;
  for (unsigned reduced : {0, 1}) {
    kept = view.rank();
    for (int i = 0; i < x.rank(); ++i) {
      if ((axes >> i & 1) == reduced)
        view.shape.push_back(x.shape[i]), view.strides.push_back(x.strides[i]);
      if (reduced && (!(axes >> i & 1) || node.integer("keepdims", 1)))
        shape.push_back(axes >> i & 1 ? 1 : x.shape[i]);
    }
  }
  node.run([=, &x, &y = node.output(0, shape, out_dtype)] {
    Tensor bound = view;
    bound.storage = x.storage;
    const Matrix rows(bound, kept);
    const int64_t count = rows.columns();
    parallel_rows(rows.rows(), count, [&](int64_t begin, int64_t end) {
      const Scratch<char> line(count * x.element_size());
      const Scratch<T> values(count);
      const Tensor gathered = Tensor::over(line.get(), x.dtype, {count});
      for (int64_t row = begin; row < end; ++row) {
        rows.gather(row, 0, count, line.get());
        read_elements(gathered, 0, 1, count, values.get());
        set_element(y, row, fold(values.get(), count));
      }
    });
  });
}

unsigned listed_axes(Node& node) {
  const unsigned listed = axis_bits(node.read_integers(1), node.input(0).rank());
  return listed != 0 || node.integer("noop_with_empty_axes", 0) ? listed : ~0u;
}

// `fold` is generic in the element type.
template <class F>
void reduce_listed_axes(Node& node, F fold) {
  const Tensor& x = node.input(0);
  const unsigned axes = listed_axes(node);
  with_wide_type(x.dtype, [&](auto wide) {
    reduce<decltype(wide), decltype(wide)>(node, axes, x.dtype, fold);
  });
}

template <class T>
T fold_with(T (*combine)(T, T), T result, const T* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) result = combine(result, values[i]);
  return result;
}

// The greatest value of a type, or its least: what an empty Min or Max gives.
template <class T>
T extreme(aclDataType dtype, bool greatest) {
  if constexpr (std::is_floating_point_v<T>) return greatest ? INFINITY : -INFINITY;
  if (dtype == ACL_BOOL) return greatest;
  const bool is_signed =
      dtype == ACL_INT8 || dtype == ACL_INT16 || dtype == ACL_INT32 || dtype == ACL_INT64;
  const uint64_t most = UINT64_MAX >> (64 - bits_of(dtype) + is_signed);
  return greatest ? most : is_signed ? ~most : 0;
}

void arg_extreme(Node& node, bool greatest) {
  const Tensor& x = node.input(0);
  const int axis = normalized_dim(node.integer("axis", 0), x);
  x.require_that(x.shape[axis] > 0, kInvalid, "the axis must not be empty");
  const bool last = node.integer("select_last_index", 0);
  with_wide_type(x.dtype, [&](auto wide) {
    using T = decltype(wide);
    reduce<T, int64_t>(node, 1u << axis, ACL_INT64, [=](const T* values, int64_t count) {
      int64_t best = 0;
      for (int64_t i = 1; i < count; ++i) {
        const T a = values[i], b = values[best];
        if (a != a ? last || b == b : a == b ? last : greatest ? a > b : a < b) best = i;
      }
      return best;
    });
  });
}

void running(Node& node, bool multiplies) {
  const Tensor& x = node.input(0);
  const AxisSplit split(x.shape, normalized_dim(scalar<int64_t>(node.read(1)), x));
  const bool exclusive = node.integer("exclusive", 0), reverse = node.integer("reverse", 0);
  const Tensor& y = node.output(0, x.shape, x.dtype);
  with_wide_type(x.dtype, [&](auto wide) {
    using T = decltype(wide);
    node.run([=, &x, &y] {
      const Scratch<T> line(split.length);
      for (int64_t i = 0; split.length > 0 && i < split.lines(); ++i) {
        read_elements(x, split.start(i, split.length), split.inner, split.length, line.get());
        T total = multiplies;
        for (int64_t j = 0; j < split.length; ++j) {
          T& value = line[reverse ? split.length - 1 - j : j];
          const T next = multiplies ? product_of(total, value) : sum_of(total, value);
          value = exclusive ? total : next;
          total = next;
        }
        write_elements(line.get(), y, split.start(i, split.length), split.inner, split.length);
      }
    });
  });
}

}  // namespace

// `formula` is of `count` `values` of the wide type T.
#define REDUCE(name, formula)                                         \
  MODEL_OPERATOR(name) {                                              \
    [[maybe_unused]] const aclDataType dtype = node.input(0).dtype;   \
    reduce_listed_axes(node, [=](const auto* values, int64_t count) { \
      using T = std::decay_t<decltype(*values)>;                      \
      return static_cast<T>(formula);                                 \
    });                                                               \
  }                                                                   \
  static_assert(true)

REDUCE(ReduceSum, fold_with<T>(sum_of, 0, values, count));
REDUCE(ReduceProd, fold_with<T>(product_of, 1, values, count));
REDUCE(ReduceMean, fold_with<T>(sum_of, 0, values, count) /
                       static_cast<T>(std::is_integral_v<T> && count == 0 ? 1 : count));
REDUCE(ReduceMax, fold_with<T>(greater_of, extreme<T>(dtype, false), values, count));
REDUCE(ReduceMin, fold_with<T>(lesser_of, extreme<T>(dtype, true), values, count));

MODEL_OPERATOR(ReduceLogSumExp) {
  const Tensor& x = node.input(0);
  reduce<double, double>(node, listed_axes(node), x.dtype, [](const double* values, int64_t count) {
    const double peak = fold_with<double>(greater_of, -INFINITY, values, count);
    double total = 0;
    for (int64_t i = 0; i < count; ++i) total += std::exp(values[i] - peak);
    return std::isfinite(peak) ? peak + std::log(total) : peak;
  });
}

MODEL_OPERATOR(ArgMax) { arg_extreme(node, true); }

MODEL_OPERATOR(ArgMin) { arg_extreme(node, false); }

MODEL_OPERATOR(CumSum) { running(node, false); }

MODEL_OPERATOR(CumProd) { running(node, true); }

}  // namespace cann::model
