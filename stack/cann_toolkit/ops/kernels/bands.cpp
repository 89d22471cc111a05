#include "ops/kernels/bands.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

using ops::Window;
using ops::WindowAxis;

// A band stays in the second-level cache. Smaller ones spend more on moving the rows that they
// keep.
constexpr int64_t kBandBytes = 384 << 10;
// A smaller image stays in the threads' caches as it is.
constexpr int64_t kLeastImageBytes = 512 << 10;

int64_t reach_of(const WindowAxis& axis) { return (axis.kernel - 1) * axis.dilation + 1; }

int64_t row_bytes_of(const Tensor& x) { return x.shape.from(2).numel() * x.element_size(); }

// The rows of the image that each thread has room for. They give two rows of the result at least.
int64_t band_rows(const Window& window, const Tensor& x, int threads) {
  const int64_t least = reach_of(window.height) + window.height.stride;
  const int64_t share = x.shape[0] * window.height.input / threads;
  return std::max(std::min(kBandBytes / row_bytes_of(x), share), least);
}

// The rows of one image that a thread holds.
class Band {
 public:
  Band(const Depthwise& whole, const ops::PixelMaker& make_pixels, cube::Span room)
      : whole_(whole), make_pixels_(make_pixels), room_(room) {}

  // Makes the rows [begin, end) of an image's result.
  void convolve(int64_t image, int64_t begin, int64_t end) {
    const WindowAxis& axis = whole_.window.height;
    const int64_t step = (room_.count - reach_of(axis)) / axis.stride + 1;
    top_ = bottom_ = 0;
    for (int64_t y = begin; y < end; y += step) {
      const int64_t count = std::min(step, end - y);
      const int64_t top = axis.position(y, 0);
      const int64_t bottom = axis.position(y + count - 1, axis.kernel - 1) + 1;
      hold(image, std::clamp<int64_t>(top, 0, axis.input),
           std::clamp<int64_t>(bottom, 0, axis.input));
      convolve_held(image, y, count);
    }
  }

 private:
  char* data() const { return whole_.x.data() + room_.start * row_bytes_of(whole_.x); }

  // Keeps the rows that it has already, and makes the others.
  void hold(int64_t image, int64_t top, int64_t bottom) {
    const int64_t row_bytes = row_bytes_of(whole_.x);
    const int64_t kept = std::max<int64_t>(bottom_ - top, 0);
    if (kept > 0) std::memmove(data(), data() + (top - top_) * row_bytes, kept * row_bytes);
    const int64_t width = whole_.window.width.input;
    make_pixels_((image * whole_.window.height.input + top + kept) * width,
                 (bottom - top - kept) * width, (room_.start + kept) * width);
    top_ = top;
    bottom_ = bottom;
  }

  void convolve_held(int64_t image, int64_t y, int64_t count) const {
    Window window = whole_.window;
    const int64_t first = (image * window.height.output + y) * window.width.output;
    window.height.pad_before = top_ - window.height.position(y, 0);
    window.height.input = bottom_ - top_;
    window.height.output = count;
    window.output_shape = {1, count, window.width.output};
    const Tensor held =
        Tensor::over(data(), whole_.x.dtype, whole_.x.shape.with(0, 1).with(1, bottom_ - top_));
    const auto epilogue = [&](cube::Result result) {
      result.rows.start += first;
      whole_.epilogue(result);
    };
    convolve_depthwise({window, held, whole_.filters, epilogue, whole_.out.from(first, 0)});
  }

  const Depthwise& whole_;
  const ops::PixelMaker& make_pixels_;
  const cube::Span room_;  // In rows of the tensor.
  int64_t top_ = 0, bottom_ = 0;
};

}  // namespace

bool bands_pay(const Window& window, const Tensor& x) {
  // A thread makes again the rows that it shares with its neighbour, so those must be few.
  return x.rank() == 4 && x.numel() * x.element_size() >= kLeastImageBytes &&
         window.height.input >= 4 * std::max(reach_of(window.height), window.height.stride);
}

void convolve_in_bands(const Depthwise& whole, const ops::PixelMaker& make_pixels) {
  const int64_t images = whole.x.shape[0];
  const int64_t height = whole.window.height.output;
  const int64_t room = band_rows(whole.window, whole.x, thread_count());
  const int64_t rooms = images * whole.window.height.input / room;
  const int threads = std::min<int64_t>(thread_count(), rooms);
  const int64_t parts = std::min(threads / std::gcd<int64_t>(images, threads), height);
  std::atomic<int64_t> taken_rooms{0};
  parallel_ranges(images * parts, threads, [&](NextTask next) {
    Band band(whole, make_pixels, {room * taken_rooms++, room});
    for (int64_t task; (task = next()) >= 0;) {
      const int64_t part = task % parts;
      band.convolve(task / parts, height * part / parts, height * (part + 1) / parts);
    }
  });
}

}  // namespace cann::CANN_ISA
