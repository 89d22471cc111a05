// With s = sigmoid(kSlope * x): y = x * s, and dy/dx = s * (1 + kSlope * x * (1 - s)).
#include "fast_gelu.h"

#include "kernels/gated.h"

namespace cann::CANN_ISA {
namespace {

constexpr float kSlope = 1.702f;

template <class T, class Lanes>
CANN_INLINE Pair divisors_of(const T* x, Lanes lanes) {
  prefetch_pair(x, kNearBytes);
  const Pair values = load_pair(x, lanes);
  return {sigmoid_divisor<T>(kSlope * values.first), sigmoid_divisor<T>(kSlope * values.second)};
}

template <class T>
[[gnu::noinline, gnu::flatten]] void activate(const T* x, T* y, int64_t count, bool streams) {
  const auto start = [=](int64_t j, auto lanes) { return divisors_of(x + j, lanes); };
  for_each_pair_in_stages(count, start, [=](int64_t j, auto lanes, Pair divisor) {
    const Pair v = load_pair(x + j, lanes);
    const Pair result{v.first / divisor.first, v.second / divisor.second};
    maybe_streamed(streams, lanes, [&](auto how) { store_pair(y + j, result, how); });
  });
}

CANN_INLINE VecF derivative(VecF x, VecF divisor) {
  const VecF s = 1.0f / divisor;
  // A finite stand-in for an infinite x makes its product with 0 vanish.
  return s * fma(clamp(kSlope * x, -kMaxFloat, kMaxFloat), 1.0f - s, 1.0f);
}

template <class T>
[[gnu::noinline, gnu::flatten]] void differentiate(const T* grad_y, const T* x, T* grad_x,
                                                   int64_t count, bool streams) {
  const auto start = [=](int64_t j, auto lanes) { return divisors_of(x + j, lanes); };
  for_each_pair_in_stages(count, start, [=](int64_t j, auto lanes, Pair divisor) {
    prefetch_pair(grad_y + j, kNearBytes);
    const Pair v = load_pair(x + j, lanes), dy = load_pair(grad_y + j, lanes);
    const Pair result{dy.first * derivative(v.first, divisor.first),
                      dy.second * derivative(v.second, divisor.second)};
    maybe_streamed(streams, lanes, [&](auto how) { store_pair(grad_x + j, result, how); });
  });
}

// Calls body(x, column, count, result, streams) for each piece of the one row.
template <class F>
void for_each_piece(const Matrix& x, const Matrix& result, F body) {
  with_float_type(x.dtype(), [&](auto type) {
    using T = decltype(type);
    parallel_pieces(1, x.columns(), false, [&](const Pieces& pieces) {
      RowReader<T> reader(x, pieces.max_length());
      RowWriter<T> writer(result, pieces.max_length());
      const Streaming streaming(result.has_dense_rows() ? x.columns() * sizeof(T) : 0);
      pieces.for_each([&](int64_t, int64_t j, int64_t n) {
        T* to = writer(0, j, n);
        body(reader(0, j, n), j, n, to, streaming.suits(to));
      });
    });
  });
}

}  // namespace

void fast_gelu(const FastGeluArgs& args) {
  for_each_piece(args.x, args.y, [](auto* x, int64_t, int64_t n, auto* y, bool streams) {
    activate(x, y, n, streams);
  });
}

void fast_gelu_grad(const FastGeluGradArgs& args) {
  for_each_piece(args.x, args.grad_x,
                 [&](auto* x, int64_t j, int64_t n, auto* grad_x, bool streams) {
                   RowReader<std::decay_t<decltype(*x)>> grad_y(args.grad_y, n);
                   differentiate(grad_y(0, j, n), x, grad_x, n, streams);
                 });
}

}  // namespace cann::CANN_ISA
