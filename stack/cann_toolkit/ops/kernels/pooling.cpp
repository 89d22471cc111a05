// Max and average pooling, with the channels in the lanes.
#include "opdev/parallel.h"
#include "opdev/scratch.h"
#include "ops/kernels/general.h"
#include "ops/kernels/number_io.h"
#include "ops/kernels/squares.h"
#include "ops/window.h"

namespace cann::CANN_ISA {
namespace {

using ops::Window;

enum class Mode { kMax, kAverage, kAverageWithPadding };

// The taps within the declared padding; with ceil_mode a window may reach beyond it.
int64_t padded_taps(const ops::WindowAxis& axis, int64_t out) {
  const int64_t fitting =
      ceil_div(axis.input + axis.pad_after - axis.position(out, 0), axis.dilation);
  return fitting < axis.kernel ? fitting : axis.kernel;
}

template <class T>
void pool(const Window& window, Mode mode, const T* x, const Tensor& y, int64_t begin,
          int64_t end) {
  const int64_t channels = y.shape[-1];
  const Scratch<int64_t> starts(window.taps());
  const Scratch<float> row(round_up(channels, kLanes));
  for (int64_t index = begin; index < end; ++index) {
    const Window::Pixel out = window.pixel(index);
    int64_t taps = 0;
    window.for_each_tap(out, [&](int64_t, int64_t pixel) { starts[taps++] = pixel * channels; });
    const float divisor = mode == Mode::kAverage ? taps
                                                 : padded_taps(window.depth, out.z) *
                                                       padded_taps(window.height, out.y) *
                                                       padded_taps(window.width, out.x);
    for_each_vector(channels, [&, taps, starts = starts.get()](int64_t c, auto lanes) {
      VecF result = splat(mode == Mode::kMax ? -kInfinity : 0.0f);
      if (mode == Mode::kMax) {
        for (int64_t tap = 0; tap < taps; ++tap)
          result = max(load_codes(x + starts[tap] + c, lanes), result);
      } else {
        for (int64_t tap = 0; tap < taps; ++tap) result += load_codes(x + starts[tap] + c, lanes);
        result /= divisor;
      }
      if constexpr (std::is_same_v<T, uint8_t>) {
        store_bytes(ops::data_of<T>(y) + index * channels + c, (VecU)to_int(at_least(result, 0)),
                    lanes);
      } else if constexpr (std::is_same_v<T, int8_t>) {
        store(ops::data_of<T>(y) + index * channels + c, result, lanes);
      } else {
        store(&row[c], result);
      }
    });
    if constexpr (sizeof(T) > 1) write_floats(row.get(), y, index * channels, channels);
  }
}

// The position of each window's first greatest element, in the image with its channels first.
template <class T>
void locate_greatest(const Window& window, bool column_major, const T* x, const Tensor& y,
                     int64_t begin, int64_t end) {
  const int64_t channels = y.shape[-1], depth = window.depth.input, height = window.height.input,
                width = window.width.input, area = depth * height * width;
  const Scratch<int64_t> pixels(window.taps()), positions(window.taps());
  for (int64_t index = begin; index < end; ++index) {
    const Window::Pixel out = window.pixel(index);
    int32_t taps = 0;
    positions[0] = 0;
    window.for_each_tap(out, [&](int64_t, int64_t pixel) {
      const int64_t at = pixel - out.image * area;
      pixels[taps] = pixel;
      positions[taps++] =
          column_major ? (at % width * height + at / width % height) * depth + at / width / height
                       : at;
    });
    int64_t* const to = ops::data_of<int64_t>(y) + index * channels;
    for_each_vector(channels, [&](int64_t c, auto lanes) {
      VecF best = splat(-kInfinity);
      VecI chosen{};
      for (int32_t tap = 0; tap < taps; ++tap) {
        const VecF value = load_codes(x + pixels[tap] * channels + c, lanes);
        chosen = value > best ? splat(tap) : chosen;
        best = max(value, best);
      }
      for (int i = 0; i < count_of(lanes); ++i)
        to[c + i] = (out.image * channels + c + i) * area + positions[chosen[i]];
    });
  }
}

bool is_whole_image(const Window& window) {
  const auto is_whole = [](const ops::WindowAxis& axis) {
    return axis.kernel == axis.input && axis.output == 1 && axis.dilation == 1 &&
           axis.pad_before == 0;
  };
  return is_whole(window.depth) && is_whole(window.height) && is_whole(window.width);
}

Window window_of(const Node& node, const Tensor& x) {
  x.require_rank(3, 5);
  const std::vector<int64_t> kernel = node.integers("kernel_shape");
  const Window window(
      node, x,
      node.integer("global", 0) ? x.shape.from(1).before(-1) : Shape(kernel.data(), kernel.size()));
  require(window.taps() <= 1 << 26, kInvalid, "the kernel is too large");
  return window;
}

}  // namespace

void prepare_pooling_indices(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor& x = node.input(0);
  x.require_dtype({ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_INT8, ACL_UINT8});
  const Window window = window_of(node, x);
  const bool column_major = node.integer("storage_order", 0);
  node.run([=, &x, &y = node.output(0, window.output_shape + x.shape.from(-1), ACL_INT64)] {
    parallel_rows(window.pixels(), window.taps() * x.shape[-1], [&](int64_t begin, int64_t end) {
      with_pixel_type(x.dtype, [&](auto type) {
        locate_greatest(window, column_major, ops::data_of<decltype(type)>(x), y, begin, end);
      });
    });
  });
}

void prepare_pooling(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor& x = node.input(0);
  const Mode mode = node.text("mode", "max") == "max"      ? Mode::kMax
                    : node.integer("count_include_pad", 0) ? Mode::kAverageWithPadding
                                                           : Mode::kAverage;
  const bool bytes = mode == Mode::kMax && (x.dtype == ACL_INT8 || x.dtype == ACL_UINT8);
  if (!bytes) x.require_dtype(kFloatTypes);
  const Window window = window_of(node, x);
  for (const auto* axis : {&window.depth, &window.height, &window.width}) {
    const bool overhangs =
        axis->dilation > 1 && padded_taps(*axis, axis->output - 1) < axis->kernel;
    require(mode != Mode::kAverageWithPadding || !overhangs, kInvalid,
            "count_include_pad with ceil_mode and dilations, on which runtimes disagree, is not "
            "supported");
  }
  const Shape shape = window.output_shape + x.shape.from(-1);
  const Tensor& y = bytes ? node.output(0, shape, x.dtype) : float_output(node, shape);
  if (mode != Mode::kMax && is_whole_image(window)) {
    const ops::AxisSplit split({x.shape[0], window.taps(), x.shape[-1]}, 1);
    const float divisor = window.taps();
    return node.run([=, &x, &y] { fold_floats({{x, y, split}, FoldArgs::kSum, divisor}); });
  }
  node.run([=, &x, &y] {
    parallel_rows(window.pixels(), window.taps() * x.shape[-1], [&](int64_t begin, int64_t end) {
      with_pixel_type(x.dtype, [&](auto type) {
        pool(window, mode, ops::data_of<decltype(type)>(x), y, begin, end);
      });
    });
  });
}

}  // namespace cann::CANN_ISA
