// LayerNormalization, RmsNorm, Softmax and LogSoftmax.
#include <algorithm>
#include <cmath>

#include "kernels/half_overflow.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"
#include "ops/kernels/float_writer.h"
#include "simd/prefetch.h"

namespace cann::CANN_ISA {
namespace {

// A streamed row is first computed in a tile, which must stay in the second-level cache.
constexpr int64_t kWidestStreamed = 65536;

// The row after this one. A pass that only computes asks for it, so that memory does not idle.
struct NextRow {
  CANN_INLINE void fetch(int64_t j) const { prefetch_pair(start, j * element_size); }

  const char* start;
  int64_t element_size;
};

// Calls normalize(row, values, result, next) for each row; `result` may be `values`.
template <class F>
void for_each_row(const Tensor& x, const Tensor& y, int64_t width, F normalize) {
  if (width == 0) return;
  parallel_rows(x.numel() / width, 2 * width, [&](int64_t begin, int64_t end) {
    const FloatWriter writer(y, x.data() != y.data() && width <= kWidestStreamed);
    const Scratch<float> tile(x.dtype == ACL_FLOAT && writer.direct(0) ? 0 : width);
    const char* const first = x.data();
    const int64_t size = x.element_size();
    for (int64_t row = begin; row < end; ++row) {
      float* const direct = writer.direct(row * width);
      normalize(row, read_floats(x, row * width, width, tile.get()), direct ? direct : tile.get(),
                NextRow{first + (row + 1) * width * size, size});
      if (!direct) writer.write(tile.get(), row * width, width);
    }
  });
}

// log(1 + x) for x >= 0, to float32's precision. libm's last bit differs between x86 and Arm.
double log_of_one_plus(double x) {
  int exponent = 0;
  if (x > 0.5) {
    std::frexp((1 + x) * M_SQRT1_2, &exponent);
    x = std::ldexp(1 + x, -exponent) - 1;
  }
  const double s = x / (2 + x);  // The logarithm is 2 atanh(s), and |s| <= 0.2.
  double series = 0;
  for (const double term : {1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1.0}) {
    series = series * (s * s) + term;
  }
  return exponent * M_LN2 + 2 * s * series;
}

// The weights add up to the number of greatest values, whose weight is 1, plus the rest. Kept
// apart, they give a small log-probability its precision.
float log_of_total(float greatest, float rest) { return log_of_one_plus(greatest - 1 + rest); }

void softmax_along(const float* x, float* y, int64_t width, bool logarithm, NextRow next) {
  VecF most = splat(-kInfinity), greatest{};
  for_each_vector(width, [&](int64_t j, auto lanes) {
    most = max(where_covered(lanes, load(x + j, lanes), most), most);
  });
  const float peak = max_of_lanes(most);
  const float rest = accumulate(width, [&, peak, next](VecF sum, int64_t j, auto lanes) {
    next.fetch(j);
    const VecF shifted = load(x + j, lanes) - peak, weight = exp(shifted);
    store(y + j, logarithm ? shifted : weight, lanes);
    greatest += where_covered(lanes, shifted == 0 ? weight : VecF{}, VecF{});
    return shifted == 0 ? sum : sum + weight;
  });
  const float factor = logarithm ? 1 : 1 / (sum_of_lanes(greatest) + rest);
  const float offset = logarithm ? -log_of_total(sum_of_lanes(greatest), rest) : 0;
  for_each_vector(width, [=](int64_t j, auto lanes) {
    store(y + j, fma(load(y + j, lanes), factor, offset), lanes);
  });
}

// Down the columns of [length, width].
void softmax_down(const float* x, float* y, int64_t length, int64_t width, bool logarithm) {
  const int64_t size = length * width;
  for_each_vector(width, [=](int64_t j, auto lanes) {
    VecF peak = splat(-kInfinity), greatest{}, rest{}, offset{};
    for (int64_t at = j; at < size; at += width) peak = max(load(x + at, lanes), peak);
    for (int64_t at = j; at < size; at += width) {
      const VecF shifted = load(x + at, lanes) - peak, weight = exp(shifted);
      store(y + at, logarithm ? shifted : weight, lanes);
      greatest += shifted == 0 ? weight : VecF{};
      rest += shifted == 0 ? VecF{} : weight;
    }
    for (int i = 0; logarithm && i < kLanes; ++i) offset[i] = -log_of_total(greatest[i], rest[i]);
    const VecF factor = logarithm ? splat(1.0f) : 1.0f / (greatest + rest);
    for (int64_t at = j; at < size; at += width)
      store(y + at, fma(load(y + at, lanes), factor, offset), lanes);
  });
}

// Whether a finite value is too large for float16. One that is too negative is a mask's.
bool overflows_upwards(const float* values, int64_t count) {
  VecI overflows{};
  for_each_vector(count, [&overflows, values](int64_t j, auto lanes) {
    const VecF value = load(values + j, lanes);
    overflows |= (value >= kHalfOverflow) & (value != kInfinity);
  });
  return any(overflows);
}

void prepare_either_softmax(Node& node, bool logarithm) {
  const Tensor& x = node.input(0);
  x.require_dtype(kFloatTypes);
  const int axis = normalized_dim(node.integer("axis", -1), x);
  const int64_t length = x.shape[axis], width = x.shape.from(axis + 1).numel();
  HalfRange* const input_range = node.range_of(0);
  node.run([=, &x, &y = float_output(node, x.shape)] {
    for_each_row(x, y, length * width, [=](int64_t, const float* from, float* to, NextRow next) {
      if (input_range && input_range->applies() && overflows_upwards(from, length * width)) {
        input_range->report(0);
        std::fill_n(to, length * width, NAN);
      } else if (width == 1) {
        softmax_along(from, to, length, logarithm, next);
      } else {
        softmax_down(from, to, length, width, logarithm);
      }
    });
  });
}

void prepare_either_norm(Node& node, bool centres) {
  const Tensor& x = node.input(0);
  x.require_dtype(kFloatTypes);
  const int axis = normalized_dim(node.integer("axis", -1), x);
  const int64_t width = x.shape.from(axis).numel();
  const float epsilon = node.number("epsilon", 1e-5);
  Shape per_row = x.shape;
  for (int i = axis; i < x.rank(); ++i) per_row[i] = 1;
  // An InstanceNormalization comes as [N, C, pixels], with a scale and a bias of [C, 1].
  const auto is_by_channel = [&](int index) {
    const Tensor& factor = node.optional_input(index);
    return axis == 2 && x.rank() == 3 && factor && factor.shape == Shape{x.shape[1], 1};
  };
  const int64_t channels = is_by_channel(1) && is_by_channel(2) ? x.shape[1] : 0;
  for (int index = 1; index <= 2 && channels == 0; ++index) {
    const Tensor& factor = node.optional_input(index);
    const int leading = std::max(factor.rank() - (x.rank() - axis), 0);
    factor.require_that(factor.shape.before(leading).numel() == 1, kInvalid,
                        "only the normalised dimensions may vary");
  }
  ColumnValues scale(node, 1, channels > 0 ? channels : width, 1);
  ColumnValues bias(node, 2, channels > 0 ? channels : width, 0);
  const Tensor &y = float_output(node, x.shape), &means = node.output(1, per_row, ACL_FLOAT),
               &factors = node.output(2, per_row, ACL_FLOAT);
  HalfRange* const squares_range = node.range_of(0);
  node.run([=, &x, &y, &means, &factors]() mutable {
    scale.refresh(), bias.refresh();
    for_each_row(x, y, width,
                 [&, width, centres, gamma = scale.data(), beta = bias.data()](
                     int64_t row, const float* from, float* to, NextRow next) {
                   const auto add = [=](VecF sum, int64_t j, auto lanes) {
                     return sum + load(from + j, lanes);
                   };
                   const float mean = centres ? accumulate(width, add) / width : 0;
                   const float squares = accumulate(width, [=](VecF sum, int64_t j, auto lanes) {
                     next.fetch(j);
                     const VecF centred = load(from + j, lanes) - mean;
                     return fma(centred, centred, sum);
                   });
                   float factor = 1 / std::sqrt(squares / width + epsilon);
                   if (squares_range && squares_range->applies() && squares >= kHalfOverflow &&
                       std::isfinite(squares) && reaches(std::sqrt(kHalfOverflow), from, width)) {
                     squares_range->report(0);
                     factor = 0;  // One infinite square makes their mean infinite.
                   }
                   const int64_t channel = channels > 0 ? row % channels : -1;
                   for_each_vector(width, [=](int64_t j, auto lanes) {
                     const VecF normal = (load(from + j, lanes) - mean) * factor;
                     store(to + j,
                           channel >= 0 ? fma(normal, gamma[channel], beta[channel])
                                        : fma(normal, load(gamma + j), load(beta + j)),
                           lanes);
                   });
                   if (means) ops::data_of<float>(means)[row] = mean;
                   if (factors) ops::data_of<float>(factors)[row] = factor;
                 });
  });
}

}  // namespace

void prepare_softmax(const NodeArgs& args) { prepare_either_softmax(args.node, false); }

void prepare_log_softmax(const NodeArgs& args) { prepare_either_softmax(args.node, true); }

void prepare_layer_norm(const NodeArgs& args) { prepare_either_norm(args.node, true); }

void prepare_rms_norm(const NodeArgs& args) { prepare_either_norm(args.node, false); }

}  // namespace cann::CANN_ISA
