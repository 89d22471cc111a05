// The channels are in the lanes. Neighbouring pixels of a row are summed together, so that they
// share each load of a weight, and in a common window each load of an input too.
#include "ops/kernels/depthwise.h"

#include <algorithm>

#include "opdev/parallel.h"
#include "ops/kernels/number_io.h"

namespace cann::CANN_ISA {
namespace {

using ops::Window;
using ops::WindowAxis;

// Enough sums to hide the latency of two multipliers. With a row of weights they fit 16 registers.
constexpr int kPixels = 8;
// The sums of one call of the epilogue, which stay in the first-level cache.
constexpr int64_t kTileFloats = 2048;

// A row of the window that does not lie in the padding.
template <class T>
struct WindowRow {
  const T* pixels;
  const float* weights;
};

// kPixels output pixels from `x` on.
template <class T>
struct Block {
  const WindowAxis& axis;
  int64_t channels;
  const WindowRow<T>*rows, *rows_end;
  int64_t x;
  float* sums;
  int64_t sums_stride;
  cube::Place out;
  float zero_point;
};

// kKernel is 0 for any window: then a load of an input serves one sum.
template <class T, int kKernel, int kStride, bool kMeetsEdge>
void sum_block(const Block<T>& block) {
  const WindowAxis axis = block.axis;
  const int64_t channels = block.channels;
  const int64_t left = axis.position(block.x, 0);
  const auto is_inside = [=](int64_t column) CANN_INLINE_LAMBDA {
    return !kMeetsEdge || static_cast<uint64_t>(column) < static_cast<uint64_t>(axis.input);
  };
  const auto read = [point = block.zero_point](const T* from, auto lanes) CANN_INLINE_LAMBDA {
    return sizeof(T) == 1 ? load_codes(from, lanes) - point : load_codes(from, lanes);
  };
  for_each_vector(channels, [&](int64_t c, auto lanes) {
    VecF sums[kPixels] = {};
    for (const WindowRow<T>* row = block.rows; row != block.rows_end; ++row) {
      const T* const pixels = row->pixels + c;
      if constexpr (kKernel == 0) {
        for (int64_t tap = 0; tap < axis.kernel; ++tap) {
          const VecF weight = load(row->weights + tap * channels + c);
#pragma GCC unroll 8
          for (int i = 0; i < kPixels; ++i) {
            const int64_t column = left + i * axis.stride + tap * axis.dilation;
            if (!is_inside(column)) continue;
            sums[i] = fma(read(pixels + column * channels, lanes), weight, sums[i]);
          }
        }
      } else {
        VecF weights[kKernel];
#pragma GCC unroll 8
        for (int tap = 0; tap < kKernel; ++tap) {
          weights[tap] = load(row->weights + tap * channels + c);
        }
        int64_t offset = left * channels;
#pragma GCC unroll 32
        for (int j = 0; j < (kPixels - 1) * kStride + kKernel; ++j, offset += channels) {
          asm("" : "+r"(offset));  // GCC would keep every column's offset, in memory.
          if (!is_inside(left + j)) continue;
          const VecF value = read(pixels + offset, lanes);
#pragma GCC unroll 8
          for (int i = 0; i < kPixels; ++i) {
            const int tap = j - i * kStride;
            if (tap >= 0 && tap < kKernel) sums[i] = fma(value, weights[tap], sums[i]);
          }
        }
      }
    }
    const char* out = static_cast<const char*>(block.out.data) + c * block.out.element_bytes;
#pragma GCC unroll 8
    for (int i = 0; i < kPixels; ++i) {
      store(block.sums + i * block.sums_stride + c,
            sizeof(T) == 1 ? (VecF)to_int(sums[i]) : sums[i]);
      __builtin_prefetch(out + i * block.out.row_bytes, 1, 3);
    }
  });
}

template <class T>
struct BlockKernels {
  void (*inside)(const Block<T>&);
  void (*at_edge)(const Block<T>&);
};

template <class T, int kKernel, int kStride>
constexpr BlockKernels<T> kBlockKernels{sum_block<T, kKernel, kStride, false>,
                                        sum_block<T, kKernel, kStride, true>};

template <class T>
BlockKernels<T> kernels_for(const WindowAxis& axis) {
  const auto is = [&](int64_t kernel, int64_t stride) {
    return axis.kernel == kernel && axis.stride == stride && axis.dilation == 1;
  };
  if (is(3, 1)) return kBlockKernels<T, 3, 1>;
  if (is(3, 2)) return kBlockKernels<T, 3, 2>;
  if (is(5, 1)) return kBlockKernels<T, 5, 1>;
  if (is(5, 2)) return kBlockKernels<T, 5, 2>;
  return kBlockKernels<T, 0, 0>;
}

// A task is `tile_pixels` pixels of one output row.
template <class T>
void run_tasks(const Depthwise& convolution, int64_t tile_pixels, NextTask next) {
  const auto& [window, x, filters, epilogue, out, zero_point] = convolution;
  const WindowAxis& axis = window.width;
  const int64_t channels = x.shape[-1];
  const int64_t stride = round_up(channels, kLanes);
  const int64_t tiles_in_row = ceil_div(axis.output, tile_pixels);
  const BlockKernels<T> kernels = kernels_for<T>(axis);
  const Scratch<WindowRow<T>> rows(window.depth.kernel * window.height.kernel);
  const Scratch<cube::Word> sums(tile_pixels * stride);
  for (int64_t task; (task = next()) >= 0;) {
    const int64_t first = task / tiles_in_row * axis.output + task % tiles_in_row * tile_pixels;
    const Window::Pixel corner = window.pixel(first);
    WindowRow<T>* rows_end = rows.get();
    for (int64_t z = 0, tap = 0; z < window.depth.kernel; ++z) {
      for (int64_t y = 0; y < window.height.kernel; ++y, tap += axis.kernel) {
        const int64_t start = window.row_start(corner, z, y);
        if (start < 0) continue;
        *rows_end++ = {ops::data_of<T>(x) + start * channels, filters + tap * channels};
      }
    }
    const int64_t count = std::min(tile_pixels, axis.output - corner.x);
    const cube::Result result{{first, count}, {0, channels}, sums.get(), stride};
    for (int64_t i = 0; i < count; i += kPixels) {
      const int64_t at = corner.x + i;
      const bool is_inside = axis.inside(axis.position(at, 0)) &&
                             axis.inside(axis.position(at + kPixels - 1, axis.kernel - 1));
      const auto kernel = is_inside ? kernels.inside : kernels.at_edge;
      kernel({axis, channels, rows.get(), rows_end, at, result.row(i), stride,
              out.from(first + i, 0), zero_point});
    }
    epilogue(result);
  }
}

}  // namespace

void convolve_depthwise(const Depthwise& convolution) {
  const Window& window = convolution.window;
  const int64_t channels = convolution.x.shape[-1];
  const int64_t width = window.width.output;
  const int64_t most_pixels = ceil_div(kTileFloats, round_up(channels, kLanes));
  const int64_t tile_pixels = round_up(std::min(most_pixels, width), kPixels);
  const int64_t tasks = window.pixels() / width * ceil_div(width, tile_pixels);
  const bool is_small = window.pixels() * channels * window.taps() < 4 * kElementsPerThread;
  parallel_ranges(tasks, is_small ? 1 : thread_count(), [&](NextTask next) {
    with_pixel_type(convolution.x.dtype,
                    [&](auto type) { run_tasks<decltype(type)>(convolution, tile_pixels, next); });
  });
}

}  // namespace cann::CANN_ISA
