#include "add_rms_norm_mx_quant.h"

#include "kernels/tiles.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

// Stores (x3 + x1) + x2 to `sum`, and unrounded to `wide` in the order of load_pair. Returns the
// sum of its squares.
template <class T>
[[gnu::noinline, gnu::flatten]] float add_row(const T* x1, const T* x2, const T* x3, T* sum,
                                              float* wide, int64_t width, bool streams) {
  return sum_of_squares<T>(width, [=](int64_t j, auto lanes) {
    Pair total = load_pair(x1 + j, lanes);
    if (x3) total = load_pair(x3 + j, lanes) + total;
    total = total + load_pair(x2 + j, lanes);
    maybe_streamed(streams, lanes, [&](auto how) { store_pair(sum + j, total, how); });
    store_consecutive(wide + j, total, Full{});
    return total;
  });
}

// tile = (wide * rstd) * gamma + beta. Meanwhile it prefetches `upcoming`.
template <class T, class G>
[[gnu::noinline, gnu::flatten]] void normalize(const float* wide, float rstd, const G* gamma,
                                               const G* beta, T* tile, int64_t count,
                                               const T* upcoming) {
  for_each_pair(count, [=](int64_t j, auto lanes) {
    prefetch_pair(upcoming, j * sizeof(T));
    Pair v = load_consecutive(wide + j, Full{}) * rstd * load_pair_like<T>(gamma + j, lanes);
    if (beta) v = v + load_pair_like<T>(beta + j, lanes);
    store_pair(tile + j, v, Full{});
  });
}

template <class T, class G>
void quantize_rows(const AddRmsNormMxQuantArgs& args, int64_t begin, int64_t end) {
  const int64_t width = args.x1.columns();
  RowReader<T> x1(args.x1), x2(args.x2), x3(args.x3);
  RowReader<G> gamma_reader(args.gamma), beta_reader(args.beta);
  const G *gamma = gamma_reader(0), *beta = args.beta ? beta_reader(0) : nullptr;
  RowWriter<T> sums(args.sum);
  MxRowWriter write(args.recipe, args.y, kTile);
  const Streaming streaming(args.sum.has_dense_rows() ? args.sum.rows() * width * sizeof(T) : 0);
  const Scratch<float> wide(round_up(width, kSumLanes));
  alignas(64) T tile[kTile];
  for (int64_t row = begin; row < end; ++row) {
    T* sum = sums(row);
    const float squares = add_row(x1(row), x2(row), args.x3 ? x3(row) : nullptr, sum, wide.get(),
                                  width, streaming.suits(sum));
    const float rstd = 1.0f / __builtin_sqrtf(squares * (1.0f / width) + args.epsilon);
    if (args.rstd) args.rstd.at<float>(row) = rstd;
    // The next rows of x1 and x2 are fetched during the two steps that read only the cache.
    const int64_t next = at_most(row + 1, end - 1);
    for (int64_t j = 0; j < width; j += kTile) {
      const int64_t n = at_most(width - j, kTile);
      normalize(&wide[j], rstd, gamma + j, beta ? beta + j : nullptr, tile, n,
                &args.x1.at<T>(next, j));
      const auto ahead =
          reinterpret_cast<uintptr_t>(args.x2.address(next, j)) - reinterpret_cast<uintptr_t>(tile);
      write(row, j, tile, n, ahead);
    }
  }
}

}  // namespace

void add_rms_norm_mx_quant(const AddRmsNormMxQuantArgs& args) {
  if (args.x1.columns() == 0) return args.rstd.fill_rows(0, args.rstd.rows(), 0xFF);  // NaN.
  parallel_rows(args.x1.rows(), 2 * args.x1.columns(), [&](int64_t begin, int64_t end) {
    with_16_bit_type(args.x1.dtype(), [&](auto type) {
      using T = decltype(type);
      (args.gamma.dtype() == ACL_FLOAT ? quantize_rows<T, float> : quantize_rows<T, T>)(args, begin,
                                                                                        end);
    });
  });
}

}  // namespace cann::CANN_ISA
