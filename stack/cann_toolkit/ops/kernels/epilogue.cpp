#include "ops/kernels/epilogue.h"

#include <algorithm>

#include "kernels/half_overflow.h"

namespace cann::CANN_ISA {
namespace {

// The common activations, which are applied as the sums are read.
struct Clamp {
  CANN_INLINE static VecF of(VecF x, float low, float high) { return clamp(x, low, high); }
};
struct Affine {
  CANN_INLINE static VecF of(VecF x, float scale, float shift) { return x * scale + shift; }
};
struct LeakyRelu {
  CANN_INLINE static VecF of(VecF x, float slope, float) { return x < 0 ? x * slope : x; }
};
struct HardSwish {
  CANN_INLINE static VecF of(VecF x, float, float) { return hard_swish(x); }
};
struct Silu {
  CANN_INLINE static VecF of(VecF x, float, float) { return silu(x); }
};
struct Gelu {
  CANN_INLINE static VecF of(VecF x, float, float) { return gelu_erf(x); }
};

// As overflow_at. It is rare, so it is kept out of the loops.
[[gnu::noinline, gnu::cold]] bool make_overflow(float* values) {
  return overflow_at(kHalfOverflow, values, kLanes);
}

}  // namespace

Epilogue::Epilogue(Node& node, int bias_index, const Tensor& out, int64_t columns)
    : out_(out),
      residual_(node.optional_input(bias_index + 1)),
      columns_(columns),
      bias_(node, bias_index, columns, -0.0f),
      sums_range_(node.range_of(kSums)),
      activated_range_(node.range_of(kActivated)) {
  out.require_dtype(kFloatTypes);
  residual_.require_dtype(kFloatTypes);
  residual_.require_numel(out.numel());
  if (node.attribute("activation")) activation_ = Step::parse(node.attribute("activation"), false);
  with_float_type(out.dtype, [&](auto type) { finish_ = finish_for<decltype(type)>(); });
}

template <class T>
Epilogue::Finish Epilogue::finish_for() const {
  if (residual_ && residual_.dtype != out_.dtype) return &Epilogue::finish_in_steps<T>;
  const std::string_view name = activation_.name;
  if (activation_.is_clamp || !activation_.loop) return &Epilogue::finish_in_one_pass<T, Clamp>;
  if (name == "Affine") return &Epilogue::finish_in_one_pass<T, Affine>;
  if (name == "LeakyRelu") return &Epilogue::finish_in_one_pass<T, LeakyRelu>;
  if (name == "HardSwish") return &Epilogue::finish_in_one_pass<T, HardSwish>;
  if (name == "Silu") return &Epilogue::finish_in_one_pass<T, Silu>;
  if (name == "Gelu") return &Epilogue::finish_in_one_pass<T, Gelu>;
  return &Epilogue::finish_in_steps<T>;
}

template <class T, class Activation>
void Epilogue::finish_in_one_pass(const cube::Result& result, int64_t row, int64_t column) const {
  // Rows may be a single vector, so the inner loop goes down some of them.
  constexpr int64_t kRows = 8;
  // For a clamp, an infinity in place of a large value gives the same result, or one that is
  // stored.
  constexpr bool kHidesOverflow = !std::is_same_v<Activation, Clamp>;
  const float p = activation_.loop ? activation_.parameters[0] : -kInfinity;
  const float q = activation_.loop ? activation_.parameters[1] : kInfinity;
  HalfRange* const range =
      activated_range_ && activated_range_->applies() ? activated_range_ : nullptr;
  const float* const bias = bias_.data() + column;
  T* const out = ops::data_of<T>(out_);
  const T* const residual = residual_ ? ops::data_of<T>(residual_) : nullptr;
  const int64_t columns = columns_;
  const int64_t stride = result.stride;
  for (int64_t first = 0; first < result.rows.count; first += kRows) {
    const int64_t count = std::min(kRows, result.rows.count - first);
    float* const corner = result.row(first);
    for_each_vector(result.columns.count, [=](int64_t j, auto lanes) {
      const VecF offset = load(bias + j, lanes);
      float* sums = corner + j;
      int64_t at = (row + first) * columns + column + j;
      if (!residual && !(kHidesOverflow && range)) {
#pragma GCC unroll 2
        for (int64_t i = 0; i < count; ++i, sums += stride, at += columns) {
          store(out + at, Activation::of(load(sums, lanes) + offset, p, q), lanes);
        }
        return;
      }
      for (int64_t i = 0; i < count; ++i, sums += stride, at += columns) {
        VecF value = load(sums, lanes) + offset;
        if (residual) value += load(residual + at, lanes);
        if (kHidesOverflow && range && any(abs(value) >= kHalfOverflow)) {
          store(sums, value);
          if (make_overflow(sums)) range->report(kActivated);
          value = load(sums);
        }
        store(out + at, Activation::of(value, p, q), lanes);
      }
    });
  }
}

template <class T>
void Epilogue::finish_in_steps(const cube::Result& result, int64_t row, int64_t column) const {
  const int64_t width = result.columns.count;
  const float* const bias = bias_.data() + column;
  T* const out = ops::data_of<T>(out_);
  const Scratch<float> tile(residual_ ? width : 0);
  const bool limits_activated = activated_range_ && activated_range_->applies();
  for (int64_t i = 0; i < result.rows.count; ++i) {
    float* const sums = result.row(i);
    const int64_t at = (row + i) * columns_ + column;
    const float* added = residual_ ? read_floats(residual_, at, width, tile.get()) : nullptr;
    VecF largest{};
    for_each_vector(width, [=, &largest](int64_t j, auto lanes) {
      VecF value = load(sums + j) + load(bias + j, lanes);
      if (added) value += load(added + j, lanes);
      store(sums + j, value);
      largest = max(abs(value), largest);
    });
    if (limits_activated && any(largest >= kHalfOverflow) &&
        overflow_at(kHalfOverflow, sums, width))
      activated_range_->report(kActivated);
    if constexpr (std::is_same_v<T, float>) {
      if (activation_.loop) {
        activation_(sums, sums, out + at, width);
        continue;
      }
    }
    if (activation_.loop) activation_(sums, sums, sums, width);
    write_floats(sums, out_, at, width);
  }
}

cube::Places Epilogue::places(int64_t first_row, int64_t first_column) const {
  const auto place_of = [&](const Tensor& tensor) {
    const cube::Place whole{tensor.data(), columns_ * tensor.element_size(), tensor.element_size()};
    return whole.from(first_row, first_column);
  };
  const bool apart = residual_ && residual_.data() != out_.data();
  return {place_of(out_), apart ? place_of(residual_) : cube::Place{}};
}

void Epilogue::operator()(const cube::Result& result, int64_t first_row,
                          int64_t first_column) const {
  if (sums_range_ && sums_range_->applies() &&
      overflow_at(kHalfOverflow, result.row(0), result.columns.count, result.rows.count,
                  result.stride)) {
    sums_range_->report(kSums);
  }
  (this->*finish_)(result, first_row + result.rows.start, first_column + result.columns.start);
}

}  // namespace cann::CANN_ISA
