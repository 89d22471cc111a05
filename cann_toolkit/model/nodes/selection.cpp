// Operators whose result is chosen by the values.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/nodes/elements.h"
#include "opdev/scratch.h"

namespace cann::model {
namespace {

struct Box {
  Box(const float* numbers, bool centred) {
    for (int i = 0; i < 2; ++i) {
      const float a = numbers[i], b = numbers[2 + i];
      low[i] = centred ? a - b / 2 : std::min(a, b);
      high[i] = centred ? a + b / 2 : std::max(a, b);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  float overlap(const Box& other) const {
    float shared = 1;
    for (int i = 0; i < 2; ++i)
      shared *= std::max(0.0f, std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]));
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  float low[2], high[2];
};

}  // namespace

MODEL_OPERATOR(NonZero) {
  const Tensor& x = node.read(0);
  const std::vector<double> values = all_elements<double>(x);
  const int64_t count = values.size() - std::count(values.begin(), values.end(), 0.0);
  node.run([=, &x, &y = node.output(0, {x.rank(), count}, ACL_INT64)] {
    for (int64_t i = 0, found = 0; found < count; found += values[i++] != 0) {
      for (int dim = 0; values[i] != 0 && dim < x.rank(); ++dim)
        data_of<int64_t>(y)[dim * count + found] = i / x.strides[dim] % x.shape[dim];
    }
  });
}

MODEL_OPERATOR(TopK) {
  const Tensor& x = node.input(0);
  const int axis = normalized_dim(node.integer("axis", -1), x);
  const AxisSplit split(x.shape, axis);
  const int64_t k = scalar<int64_t>(node.read(1));
  x.require_that(k >= 0 && k <= split.length, kInvalid, "k is ", k);
  const Tensor &values = node.output(0, x.shape.with(axis, k), x.dtype),
               &indices = node.output(1, x.shape.with(axis, k), ACL_INT64);
  const bool largest = node.integer("largest", 1);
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

MODEL_OPERATOR(NonMaxSuppression) {
  node.read_everything();
  node.input(1).require_rank(3, 3);
  const Shape shape = node.input(1).shape;
  node.input(0).require_shape({shape[0], shape[2], 4});
  const auto boxes = all_elements<float>(node.input(0)),
             scores = all_elements<float>(node.input(1));
  const auto setting = [&](int index, double otherwise) {
    return node.optional_input(index) ? scalar<double>(node.input(index)) : otherwise;
  };
  const double most = setting(2, 0), most_overlap = setting(3, 0),
               least_score = setting(4, -INFINITY);
  const bool centred = node.integer("center_point_box", 0);
  std::vector<int64_t> chosen;
  for (int64_t line = 0; shape[2] > 0 && line < shape[0] * shape[1]; ++line) {
    const float* score = &scores[line * shape[2]];
    std::vector<int64_t> order;
    for (int64_t i = 0; i < shape[2]; ++i) {
      if (score[i] > least_score) order.push_back(i);
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](int64_t a, int64_t b) { return score[a] > score[b]; });
    std::vector<Box> kept;
    for (size_t i = 0; i < order.size() && kept.size() < most; ++i) {
      const Box box(&boxes[(line / shape[1] * shape[2] + order[i]) * 4], centred);
      if (std::any_of(kept.begin(), kept.end(),
                      [&](const Box& other) { return box.overlap(other) > most_overlap; }))
        continue;
      kept.push_back(box);
      chosen.insert(chosen.end(), {line / shape[1], line % shape[1], order[i]});
    }
  }
  const Tensor& y = node.output(0, {static_cast<int64_t>(chosen.size() / 3), 3}, ACL_INT64);
  std::copy(chosen.begin(), chosen.end(), data_of<int64_t>(y));
}

}  // namespace cann::model
