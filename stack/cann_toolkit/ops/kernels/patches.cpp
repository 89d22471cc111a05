#include "ops/kernels/patches.h"

#include <algorithm>

#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using ops::Window;
using ops::WindowAxis;

constexpr int64_t kVectorBytes = sizeof(VecU);

bool is_identity(const WindowAxis& axis) { return axis.stride == 1 && axis.output == axis.input; }

// The first output position whose last tap lies beyond the input.
int64_t first_overhanging(const WindowAxis& axis) {
  const int64_t room = axis.input - axis.position(0, axis.kernel - 1);
  return room > 0 ? ceil_div(room, axis.stride) : 0;
}

}  // namespace

Patches::Patches(const Window& window, const Tensor& x, cube::Span channels, uint8_t padding)
    : Operand(x.element_size() == 1 ? ACL_INT8 : x.dtype, true),
      window_(window),
      size_(x.element_size()),
      pixel_bytes_(x.shape[-1] * size_),
      tap_bytes_(channels.count * size_),
      data_(x.data() + channels.start * size_),
      padding_(padding),
      one_to_one_(window.taps() == 1 && is_identity(window.depth) && is_identity(window.height) &&
                  is_identity(window.width)),
      inside_begin_(ceil_div(window.width.pad_before, window.width.stride)),
      inside_end_(first_overhanging(window.width)) {}

const void* Patches::line(int64_t index, int64_t start, int64_t count, void* tile) const {
  if (one_to_one_) return data_ + (first_pixel_ + index) * pixel_bytes_ + start * size_;
  copy_lines({index, 1}, {start, count}, tile, 0);
  return tile;
}

bool Patches::copy_lines(cube::Span outer, cube::Span depth, void* to, int64_t row_bytes) const {
  if (one_to_one_) return false;
  Target target{depth.start * size_, (depth.start + depth.count) * size_, static_cast<char*>(to),
                row_bytes};
  Window::Pixel pixel = window_.pixel(first_pixel_ + outer.start);
  for (int64_t done = 0; done < outer.count;) {
    const bool is_inside = pixel.x >= inside_begin_ && pixel.x < inside_end_;
    const int64_t alike = is_inside ? std::min(inside_end_, window_.width.output) - pixel.x : 1;
    const int64_t count = std::min(alike, outer.count - done);
    copy_pixels(pixel, count, is_inside, target);
    done += count;
    target.data += count * row_bytes;
    pixel.x += count;
    if (pixel.x == window_.width.output) pixel = window_.pixel(first_pixel_ + outer.start + done);
  }
  return true;
}

// The pixels are neighbours in a row, and have the same taps in the padding.
void Patches::copy_pixels(const Window::Pixel& first, int64_t count, bool are_inside,
                          const Target& target) const {
  const WindowAxis& width = window_.width;
  const bool taps_adjoin = are_inside && width.dilation == 1 && tap_bytes_ == pixel_bytes_;
  const int64_t together = taps_adjoin ? width.kernel : 1;
  const int64_t row_bytes = width.kernel * tap_bytes_;
  for (int64_t z = 0, at = 0; z < window_.depth.kernel; ++z) {
    for (int64_t y = 0; y < window_.height.kernel && at < target.end; ++y, at += row_bytes) {
      if (at + row_bytes <= target.first) continue;
      const int64_t row = window_.row_start(first, z, y);
      int64_t x = at < target.first && !taps_adjoin ? (target.first - at) / tap_bytes_ : 0;
      for (; x < width.kernel && at + x * tap_bytes_ < target.end; x += together) {
        const int64_t column = width.position(first.x, x);
        const bool is_padding = row < 0 || !width.inside(column);
        copy_runs(is_padding ? nullptr : data_ + (row + column) * pixel_bytes_, at + x * tap_bytes_,
                  together * tap_bytes_, count, target);
      }
    }
  }
}

// Writes the wanted part of the bytes [at, at + bytes) of `count` lines. Null stands for padding.
void Patches::copy_runs(const char* from, int64_t at, int64_t bytes, int64_t count,
                        const Target& target) const {
  const int64_t skip = std::max<int64_t>(target.first - at, 0);
  const int64_t length = std::min(bytes, target.end - at) - skip;
  const int64_t row_bytes = target.row_bytes;
  char* to = target.data + (at + skip - target.first);
  if (from == nullptr) {
    for (; count > 0; --count, to += row_bytes) std::memset(to, padding_, length);
    return;
  }
  from += skip;
  const int64_t step = window_.width.stride * pixel_bytes_;
  const int64_t ahead = std::max<int64_t>(2 * step, 512);
  if (length < kVectorBytes) {
    const Partial part{static_cast<int>(length)};
    for (; count > 0; --count, from += step, to += row_bytes) {
      __builtin_prefetch(from + ahead, 0, 2);
      store_raw(to, load_raw<VecU>(from, part), part);
    }
    return;
  }
  // Only AVX-512 stores part of a vector quickly, so the last one overlaps the one before.
  const int64_t last = length - kVectorBytes;
  for (; count > 0; --count, from += step, to += row_bytes) {
    for (int64_t j = 0; j < last; j += kVectorBytes) {
      __builtin_prefetch(from + j + ahead, 0, 2);
      store_raw(to + j, load_raw<VecU>(from + j));
    }
    __builtin_prefetch(from + last + ahead, 0, 2);
    store_raw(to + last, load_raw<VecU>(from + last));
  }
}

}  // namespace cann::CANN_ISA
