#include "rms_norm.h"

#include "kernels/float_rows.h"
#include "kernels/rms_norm_rows.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

// Returns rstd. `next` is the distance in bytes to the following row.
template <class T, class G>
[[gnu::noinline, gnu::flatten]] float normalize_row(const T* x, const G* gamma, T* y, int64_t width,
                                                    float epsilon, int64_t next, bool streams) {
  const float rstd = reciprocal_rms(dot(x, x, width), width, epsilon);
  for_each_pair(width, [&](int64_t j, auto lanes) {
    prefetch_pair(x + j, next);
    const Pair result = load_pair(x + j, lanes) * rstd * load_pair_like<T>(gamma + j, lanes);
    maybe_streamed(streams, lanes, [&](auto how) { store_pair(y + j, result, how); });
  });
  return rstd;
}

template <class T, class G>
[[gnu::noinline, gnu::flatten]] void grad_row(const T* grad_y, const T* x, const G* gamma,
                                              float rstd, T* grad_x, float* gamma_sums,
                                              int64_t width, int64_t next) {
  const float projection = accumulate(width, [&](VecF sum, int64_t j, auto lanes) {
    const VecF product = load(grad_y + j, lanes) * load(x + j, lanes);
    store(gamma_sums + j, fma(product, rstd, load(gamma_sums + j, lanes)), lanes);
    return fma(product, load(gamma + j, lanes), sum);
  });
  // From left to right, since rstd cubed may be out of range.
  const Pair pull = splat_pair(-projection / static_cast<float>(width) * rstd * rstd);
  for_each_pair(width, [&](int64_t j, auto lanes) {
    prefetch_pair(grad_y + j, next), prefetch_pair(x + j, next);
    const Pair scaled = load_pair(grad_y + j, lanes) * load_pair_like<T>(gamma + j, lanes);
    store_pair(grad_x + j, fma(load_pair(x + j, lanes), pull, scaled) * rstd, lanes);
  });
}

void add_up_blocks(const RmsNormGradArgs& args) {
  const int64_t blocks = args.blocks(), stride = args.block_stride();
  parallel_rows(args.x.columns(), blocks + 1, [&](int64_t begin, int64_t end) {
    RowWriter<float> writer(args.grad_gamma, end - begin);
    float* total = writer(0, begin, end - begin);
    for_each_vector(end - begin, [&](int64_t j, auto lanes) {
      VecF sum{};
      for (int64_t b = 0; b < blocks; ++b)
        sum += load(args.block_sums + b * stride + begin + j, lanes);
      store(total + j, sum, lanes);
    });
  });
}

}  // namespace

void rms_norm(const RmsNormForwardArgs& args) {
  const int64_t width = args.x.columns(), next = args.x.row_axis().stride();
  with_gamma(args, [&](auto type, const auto* gamma) {
    using T = decltype(type);
    parallel_rows(args.x.rows(), width, [&](int64_t begin, int64_t end) {
      RowReader<T> x(args.x);
      RowWriter<T> y(args.y);
      const Streaming streaming(args.y.has_dense_rows() ? args.y.rows() * width * sizeof(T) : 0);
      for (int64_t t = begin; t < end; ++t) {
        T* to = y(t);
        args.rstd.at<float>(t) =
            normalize_row(x(t), gamma, to, width, args.epsilon, next, streaming.suits(to));
      }
    });
  });
}

void gemma_rms_norm(const RmsNormForwardArgs& args) {
  const int64_t width = args.gamma.columns();
  const Scratch<float> factors(width);
  read_row(args.gamma, 0, factors.get());
  for_each_vector(width, [&](int64_t j, auto lanes) {
    store(&factors[j], load(&factors[j], lanes) + 1.0f, lanes);
  });
  RmsNormForwardArgs shifted = args;
  shifted.gamma = Matrix(Tensor::over(factors.get(), ACL_FLOAT, {width}));
  rms_norm(shifted);
}

void rms_norm_grad(const RmsNormGradArgs& args) {
  const int64_t width = args.x.columns(), next = args.x.row_axis().stride();
  const int64_t block_rows = args.block_rows();
  with_gamma(args, [&](auto type, const auto* gamma) {
    using T = decltype(type);
    parallel_rows(args.blocks(), block_rows * width, [&](int64_t begin, int64_t end) {
      RowReader<T> grad_y(args.grad_y), x(args.x);
      RowWriter<T> grad_x(args.grad_x);
      for (int64_t block = begin; block < end; ++block) {
        float* sums = args.block_sums + block * args.block_stride();
        std::memset(sums, 0, width * sizeof(float));
        const int64_t last = std::min(args.x.rows(), (block + 1) * block_rows);
        for (int64_t t = block * block_rows; t < last; ++t) {
          grad_row(grad_y(t), x(t), gamma, args.rstd.at<float>(t), grad_x(t), sums, width, next);
        }
      }
    });
  });
  add_up_blocks(args);
}

}  // namespace cann::CANN_ISA
