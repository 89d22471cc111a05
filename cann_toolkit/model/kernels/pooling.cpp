// Max and average pooling, with the channels in the lanes.
#include "model/kernels/float_io.h"
#include "model/window.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"

namespace cann::CANN_ISA {
namespace {

using model::Window;

enum class Mode { kMax, kAverage, kAverageWithPadding };

template <class T, class Lanes>
CANN_INLINE VecF load_any(const T* from, Lanes lanes) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    return to_float((VecI)load_bytes(from, lanes));
  } else {
    return load(from, lanes);
  }
}

// The taps within the declared padding; with ceil_mode a window may reach beyond it.
int64_t padded_taps(const model::WindowAxis& axis, int64_t out) {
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
          result = max(load_any(x + starts[tap] + c, lanes), result);
      } else {
        for (int64_t tap = 0; tap < taps; ++tap) result += load_any(x + starts[tap] + c, lanes);
        result /= divisor;
      }
      if constexpr (std::is_same_v<T, uint8_t>) {
        store_bytes(model::data_of<T>(y) + index * channels + c, (VecU)to_int(at_least(result, 0)),
                    lanes);
      } else if constexpr (std::is_same_v<T, int8_t>) {
        store(model::data_of<T>(y) + index * channels + c, result, lanes);
      } else {
        store(&row[c], result);
      }
    });
    if constexpr (sizeof(T) > 1) write_floats(row.get(), y, index * channels, channels);
  }
}

}  // namespace

void prepare_pooling(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor& x = node.input(0);
  x.require_rank(3, 5);
  const Mode mode = node.text("mode", "max") == "max"      ? Mode::kMax
                    : node.integer("count_include_pad", 0) ? Mode::kAverageWithPadding
                                                           : Mode::kAverage;
  const bool bytes = mode == Mode::kMax && (x.dtype == ACL_INT8 || x.dtype == ACL_UINT8);
  if (!bytes) x.require_dtype(kFloatTypes);
  const std::vector<int64_t> kernel = node.integers("kernel_shape");
  const Window window(
      node, x,
      node.integer("global", 0) ? x.shape.from(1).before(-1) : Shape(kernel.data(), kernel.size()));
  require(window.taps() <= 1 << 26, kInvalid, "the kernel is too large");
  for (const auto* axis : {&window.depth, &window.height, &window.width}) {
    const bool overhangs =
        axis->dilation > 1 && padded_taps(*axis, axis->output - 1) < axis->kernel;
    require(mode != Mode::kAverageWithPadding || !overhangs, kInvalid,
            "count_include_pad with ceil_mode and dilations, on which runtimes disagree, is not "
            "supported");
  }
  const Shape shape = window.output_shape + x.shape.from(-1);
  node.run([=, &x, &y = bytes ? node.output(0, shape, x.dtype) : float_output(node, shape)] {
    parallel_rows(window.pixels(), window.taps() * x.shape[-1], [&](int64_t begin, int64_t end) {
      const auto of_type = [&](auto type) {
        pool(window, mode, model::data_of<decltype(type)>(x), y, begin, end);
      };
      if (!bytes) return with_float_type(x.dtype, of_type);
      x.dtype == ACL_INT8 ? of_type(int8_t{}) : of_type(uint8_t{});
    });
  });
}

}  // namespace cann::CANN_ISA
