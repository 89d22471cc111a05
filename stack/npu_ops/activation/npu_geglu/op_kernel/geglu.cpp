// gelu(x) = x * P(x), where P is the normal distribution function, or a sigmoid that is close to
// it. So its derivative is P(x) + x * P'(x).
#include "geglu.h"

#include "kernels/gated.h"
#include "simd/pair_math.h"

namespace cann::CANN_ISA {
namespace {

// The tanh form is sigmoid(kLinear * x + kCubic * x^3).
constexpr float kLinear = 1.595769121f, kCubic = kLinear * 0.044715f;

// Beyond this, x * P'(x) is below 1e-30 in both forms. The clamp keeps powers of x finite.
constexpr float kFlatFrom = 12.0f;

template <class T>
CANN_INLINE VecF distribution(VecF x, bool is_exact) {
  if (is_exact) return fma(erf(x * 0.707106781f), 0.5f, 0.5f);
  return sigmoid<T>(x * fma(x * x, kCubic, kLinear));
}

CANN_INLINE VecF derivative(VecF x, VecF p, bool is_exact) {
  x = clamp(x, -kFlatFrom, kFlatFrom);
  const VecF density = is_exact ? 0.398942280f * exp_never_zero(-0.5f * x * x)
                                : p * (1.0f - p) * fma(x * x, 3 * kCubic, kLinear);
  return fma(x, density, p);
}

template <class T>
[[gnu::noinline, gnu::flatten]] void activate_row(const T* gate, const T* up, T* y, T* gelu,
                                                  int64_t width, int64_t ahead, bool streams,
                                                  bool is_exact) {
  const auto start = [=](int64_t j, auto lanes) {
    prefetch_pair(gate + j, ahead);
    const Pair g = load_pair(gate + j, lanes);
    return Pair{distribution<T>(g.first, is_exact), distribution<T>(g.second, is_exact)};
  };
  for_each_pair_in_stages(width, start, [=](int64_t j, auto lanes, Pair p) {
    prefetch_pair(up + j, ahead);
    const Pair activated = load_pair(gate + j, lanes) * p;
    const Pair product = activated * load_pair(up + j, lanes);
    maybe_streamed(streams, lanes, [&](auto how) {
      store_pair(gelu + j, activated, how);
      store_pair(y + j, product, how);
    });
  });
}

}  // namespace

void geglu(const GegluArgs& args) {
  const int64_t rows = args.y.rows(), width = args.y.columns(), ahead = bytes_ahead(args.x);
  const int64_t gate_at = args.halves == Halves::kGateSecond ? width : 0, up_at = width - gate_at;
  const bool is_dense = args.y.has_dense_rows() && args.gelu.has_dense_rows();
  with_float_type(args.x.dtype(), [&](auto type) {
    using T = decltype(type);
    parallel_pieces(rows, width, false, [&](const Pieces& pieces) {
      RowReader<T> gate(args.x, pieces.max_length()), up(args.x, pieces.max_length());
      RowWriter<T> y_rows(args.y, pieces.max_length()), gelu_rows(args.gelu, pieces.max_length());
      const Streaming streaming(is_dense ? 2 * rows * width * sizeof(T) : 0);
      pieces.for_each([&](int64_t t, int64_t j, int64_t n) {
        T *y = y_rows(t, j, n), *gelu = gelu_rows(t, j, n);
        activate_row(gate(t, gate_at + j, n), up(t, up_at + j, n), y, gelu, n, ahead,
                     streaming.suits(y) && streaming.suits(gelu), args.is_exact);
      });
    });
  });
}

void geglu_grad(const GegluGradArgs& args) {
  gated_backward(args, [is_exact = args.is_exact](int64_t, auto type) {
    using T = decltype(type);
    return Stages([=](VecF gate, VecF) { return distribution<T>(gate, is_exact); },
                  [=](VecF p, VecF dy, VecF gate, VecF up) {
                    return Pair{dy * derivative(gate, p, is_exact) * up, dy * (gate * p)};
                  });
  });
}

}  // namespace cann::CANN_ISA
