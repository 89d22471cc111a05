// The transforms interpolate at 0, 1, -1, 2, -2 and infinity.
#include "ops/kernels/winograd.h"

#include <algorithm>

#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

using ops::Window;

constexpr int kBlock = 4, kSide = 6, kPoints = kSide * kSide;

// Each transforms a row or a column: its elements are `step` apart.
template <class V>
CANN_INLINE void transform_filter(const V* g, V* out, int step) {
  const V a = g[0], b = g[step], c = g[2 * step];
  const V values[kSide] = {
      a / 4, -(a + b + c) / 6, -(a - b + c) / 6, a / 24 + b / 12 + c / 6, a / 24 - b / 12 + c / 6,
      c};
  for (int i = 0; i < kSide; ++i) out[i * step] = values[i];
}

CANN_INLINE void transform_input(VecF* d, int step) {
  const VecF d0 = d[0], d1 = d[step], d2 = d[2 * step], d3 = d[3 * step], d4 = d[4 * step],
             d5 = d[5 * step];
  const VecF even1 = fma(-4.0f, d2, d4), odd1 = fma(-4.0f, d1, d3), even2 = d4 - d2, odd2 = d3 - d1;
  d[0] = fma(4.0f, d0, fma(-5.0f, d2, d4));
  d[step] = even1 + odd1, d[2 * step] = even1 - odd1;
  d[3 * step] = fma(2.0f, odd2, even2), d[4 * step] = fma(-2.0f, odd2, even2);
  d[5 * step] = fma(4.0f, d1, fma(-5.0f, d3, d5));
}

CANN_INLINE void transform_output(VecF* m, int step) {
  const VecF sum1 = m[step] + m[2 * step], gap1 = m[step] - m[2 * step];
  const VecF sum2 = m[3 * step] + m[4 * step], gap2 = m[3 * step] - m[4 * step];
  m[0] += sum1 + sum2;
  m[step] = fma(2.0f, gap2, gap1);
  m[2 * step] = fma(4.0f, sum2, sum1);
  m[3 * step] = fma(8.0f, gap2, gap1) + m[5 * step];
}

Window::Pixel corner_of(const Window& window, int64_t block) {
  const int64_t across = ceil_div(window.width.output, kBlock),
                down = ceil_div(window.height.output, kBlock);
  return {block / across / down, 0, block / across % down * kBlock, block % across * kBlock};
}

int64_t blocks_of(const Window& window) {
  return window.output_shape[0] * ceil_div(window.height.output, kBlock) *
         ceil_div(window.width.output, kBlock);
}

// Point p of channel c goes to to[p * stride + c].
template <class T>
void read_block(const Window& window, int64_t block, const T* x, const T* zeros, int64_t channels,
                float* to, int64_t stride) {
  const Window::Pixel corner = corner_of(window, block);
  const T* pixels[kPoints];
  for (int i = 0; i < kSide; ++i) {
    const int64_t start = window.row_start(corner, 0, i);
    for (int j = 0; j < kSide; ++j) {
      const int64_t column = window.width.position(corner.x, j);
      pixels[i * kSide + j] =
          start >= 0 && window.width.inside(column) ? x + (start + column) * channels : zeros;
    }
  }
  for (int64_t c = 0; c < channels; c += kLanes) {
    VecF d[kPoints];
#pragma GCC unroll 6
    for (int j = 0; j < kSide; ++j) {
#pragma GCC unroll 6
      for (int i = 0; i < kSide; ++i) d[i * kSide + j] = load(pixels[i * kSide + j] + c);
      transform_input(d + j, kSide);
    }
#pragma GCC unroll 6
    for (int i = 0; i < kPoints; i += kSide) {
      transform_input(d + i, 1);
#pragma GCC unroll 6
      for (int j = 0; j < kSide; ++j) store(to + (i + j) * stride + c, d[i + j]);
    }
  }
}

void write_block(const Window& window, int64_t block, const float* from, int64_t stride,
                 int64_t filters, cube::Word* tile, const Epilogue& epilogue) {
  const int64_t padded = round_up(filters, kLanes);
  for (int64_t f = 0; f < filters; f += kLanes) {
    VecF m[kPoints];
#pragma GCC unroll 6
    for (int j = 0; j < kSide; ++j) {
#pragma GCC unroll 6
      for (int i = 0; i < kSide; ++i) m[i * kSide + j] = load(from + (i * kSide + j) * stride + f);
      transform_output(m + j, kSide);
    }
#pragma GCC unroll 4
    for (int i = 0; i < kBlock; ++i) {
      transform_output(m + i * kSide, 1);
#pragma GCC unroll 4
      for (int j = 0; j < kBlock; ++j)
        store_raw(tile + (i * kBlock + j) * padded + f, m[i * kSide + j]);
    }
  }
  const Window::Pixel corner = corner_of(window, block);
  const int64_t height = window.height.output, width = window.width.output;
  for (int64_t i = 0; i < kBlock && corner.y + i < height; ++i) {
    const cube::Span pixels{(corner.image * height + corner.y + i) * width + corner.x,
                            std::min<int64_t>(kBlock, width - corner.x)};
    epilogue({pixels, {0, filters}, tile + i * kBlock * padded, padded});
  }
}

}  // namespace

bool WinogradWeights::pays(const Window& window, int64_t channels, int64_t filters) {
  const auto plain_3 = [](const ops::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return window.output_shape.rank() == 3 && plain_3(window.height) && plain_3(window.width) &&
         channels % 16 == 0 && channels >= 32 && filters >= 16 && blocks_of(window) >= 12 &&
         std::min(window.height.output, window.width.output) >= 10;
}

WinogradWeights::WinogradWeights(const Tensor& w) : filters_(w.shape[0]), channels_(w.shape[1]) {
  const int64_t pairs = filters_ * channels_;
  const Buffer transformed(kPoints * pairs * sizeof(float));
  float* const values = reinterpret_cast<float*>(transformed.data());
  for (int64_t pair = 0; pair < pairs; pair += kLanes) {
    float tile[9 * kLanes];
    const float* taps = read_floats(w, 9 * pair, 9 * kLanes, tile);
    VecF g[kPoints] = {};
    for (int i = 0; i < 9 * kLanes; ++i) g[i % 9 / 3 * kSide + i % 3][i / 9] = taps[i];
    for (int j = 0; j < 3; ++j) transform_filter(g + j, g + j, kSide);
    for (int i = 0; i < kPoints; i += kSide) transform_filter(g + i, g + i, 1);
    for (int p = 0; p < kPoints; ++p) store(values + p * pairs + pair, g[p]);
  }
  for (int p = 0; p < kPoints; ++p) {
    const cube::PlainOperand matrix(
        Tensor::over(values + p * pairs, ACL_FLOAT, {filters_, channels_}));
    points_.emplace_back(cube::Engine::kFloat32, matrix, filters_, channels_);
  }
}

void WinogradWeights::convolve(const Window& window, const Tensor& x,
                               const Epilogue& epilogue) const {
  // Small weights stay in the cache beside a small batch of blocks; large ones are read once a
  // batch.
  const int64_t blocks = blocks_of(window), most = channels_ * filters_ <= 64 * 64 ? 18 : 64;
  const int threads = thread_count();
  const bool batch_for_each_thread = blocks >= 2 * threads * most;
  const int64_t batches = round_up(ceil_div(blocks, most), batch_for_each_thread ? threads : 1);
  // The filters of a band take 64 KiB or so, so that the next band can be fetched beside them.
  const int64_t band = round_up(ceil_div(16384, channels_), 64);
  const int64_t padded = round_up(filters_, kLanes);
  const auto run_batch = [&](int64_t batch) {
    const int64_t first = blocks * batch / batches, count = blocks * (batch + 1) / batches - first;
    // The padding keeps the 36 points in different sets of the cache.
    const int64_t in_stride = count * channels_ + 16, out_stride = count * padded + 16;
    const Scratch<float> inputs(kPoints * in_stride), sums(kPoints * out_stride), zeros(channels_);
    std::fill_n(zeros.get(), channels_, 0.0f);
    parallel_for(count, 1, [&](int64_t begin, int64_t end) {
      with_float_type(x.dtype, [&](auto type) {
        using T = decltype(type);
        for (int64_t i = begin; i < end; ++i) {
          read_block(window, first + i, ops::data_of<T>(x), reinterpret_cast<const T*>(zeros.get()),
                     channels_, &inputs[i * channels_], in_stride);
        }
      });
    });
    parallel_for(kPoints, 1, [&](int64_t begin, int64_t end) {
      for (int64_t p = begin; p < end; ++p) {
        for (int64_t f = 0; f < filters_; f += band) {
          const cube::RightWords next = f + band < filters_
                                            ? points_[p].words_from(f + band, 0)
                                            : points_[(p + 1) % kPoints].words_from(0, 0);
          cube::multiply_words(
              cube::Engine::kFloat32, {&inputs[p * in_stride], channels_ * int64_t{sizeof(float)}},
              points_[p].words_from(f, 0), {&sums[p * out_stride + f], padded}, count,
              std::min(band, filters_ - f), channels_, false, {next.data, 0, count});
        }
      }
    });
    parallel_for(count, 1, [&](int64_t begin, int64_t end) {
      const Scratch<cube::Word> tile(kBlock * kBlock * padded);
      for (int64_t i = begin; i < end; ++i)
        write_block(window, first + i, &sums[i * padded], out_stride, filters_, tile.get(),
                    epilogue);
    });
  };
  // Inside a thread of this loop, the loops of run_batch are plain ones.
  parallel_for(batches, batch_for_each_thread ? 1 : batches, [&](int64_t begin, int64_t end) {
    for (int64_t batch = begin; batch < end; ++batch) run_batch(batch);
  });
}

}  // namespace cann::CANN_ISA
