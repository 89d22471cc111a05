// Convolution of 8-bit channels-last images.
#include <algorithm>

#include "model/kernels/integer_product.h"
#include "model/weights.h"
#include "model/window.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

using model::data_of;
using model::Window;
using model::WindowAxis;

// The image as Cube wants it: signed, a group at a time, with the zero point all round. One pass
// over the bytes spares each of a pixel's many patches that work, and every test for an edge.
class PaddedImage {
 public:
  PaddedImage(const Window& window, const Tensor& x, int64_t groups)
      : window_(window),
        x_(x),
        shape_{groups,
               x.shape[0],
               extent(window.depth),
               extent(window.height),
               extent(window.width),
               x.shape[-1] / groups},
        bytes_(model::checked_bytes(shape_, ACL_INT8)) {}

  // With room for a vector that starts at the last byte.
  int64_t bytes() const { return bytes_ + sizeof(VecU); }
  const Window& window() const { return window_; }
  Shape strides() const { return row_major_strides(shape_); }

  void fill(int8_t zero_point, uint8_t* to) const {
    const int64_t channels = shape_[5], row_bytes = shape_[4] * channels;
    const WindowAxis &depth = window_.depth, &height = window_.height, &width = window_.width;
    parallel_rows(shape_.before(4).numel(), row_bytes / 4 + 1, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        uint8_t* const out = to + row * row_bytes;
        const int64_t plane = row / shape_[3], image = plane / shape_[2];
        const int64_t y = row % shape_[3] - height.pad_before,
                      z = plane % shape_[2] - depth.pad_before;
        const int64_t count = depth.inside(z) && height.inside(y) ? width.input : 0;
        std::memset(out, zero_point, width.pad_before * channels);
        uint8_t* const middle = out + width.pad_before * channels;
        std::memset(middle + count * channels, zero_point,
                    (shape_[4] - width.pad_before - count) * channels);
        if (count == 0) continue;
        const int64_t pixel = ((image % shape_[1] * depth.input + z) * height.input + y) * count;
        const uint8_t* from =
            data_of<uint8_t>(x_) + (pixel * shape_[0] + image / shape_[1]) * channels;
        const int64_t run = shape_[0] == 1 ? count : 1;
        for (int64_t i = 0; i < count; i += run)
          copy_as_signed(from + i * x_.shape[-1], x_.dtype, run * channels, middle + i * channels);
      }
    });
  }

 private:
  static int64_t extent(const WindowAxis& axis) {
    return axis.pad_before + axis.input + axis.pad_after;
  }

  Window window_;
  const Tensor& x_;
  Shape shape_;  // [group, image, z, y, x, channel]
  int64_t bytes_;
};

// Each output pixel's inputs, which are some runs of bytes in a PaddedImage.
class BytePatches final : public cube::Operand {
 public:
  BytePatches(const PaddedImage& image, const uint8_t* data, int64_t group)
      : Operand(ACL_INT8, true),
        window_(image.window()),
        strides_(image.strides()),
        data_(data + group * strides_[0]),
        one_to_one_(window_.taps() == 1 && window_.depth.stride == 1 &&
                    window_.height.stride == 1 && window_.width.stride == 1) {}

  int64_t line_bytes() const override { return one_to_one_ ? strides_[4] : -1; }

  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override {
    if (one_to_one_) return data_ + index * strides_[4] + start;
    const WindowAxis &depth = window_.depth, &height = window_.height, &width = window_.width;
    const Window::Pixel out = window_.pixel(index);
    const uint8_t* const corner =
        data_ + out.image * strides_[1] + out.z * depth.stride * strides_[2] +
        out.y * height.stride * strides_[3] + out.x * width.stride * strides_[4];
    const int64_t together = width.dilation == 1 ? width.kernel : 1, run = together * strides_[4];
    int64_t at = -start;
    for (int64_t z = 0; z < depth.kernel; ++z) {
      for (int64_t y = 0; y < height.kernel; ++y) {
        const uint8_t* const row =
            corner + z * depth.dilation * strides_[2] + y * height.dilation * strides_[3];
        for (int64_t x = 0; x < width.kernel; x += together, at += run) {
          const int64_t first = std::max<int64_t>(at, 0), end = std::min(at + run, count);
          copy(row + x * width.dilation * strides_[4] + (first - at), end - first,
               static_cast<uint8_t*>(tile) + first, count);
        }
      }
    }
    return tile;
  }

 private:
  // The tile holds as many floats as the line has bytes, so a line that is not tiny leaves room for
  // whole vectors. The next run overwrites the excess.
  CANN_INLINE static void copy(const uint8_t* from, int64_t bytes, uint8_t* to, int64_t line) {
    if (3 * line < int64_t{sizeof(VecU)}) {
      if (bytes > 0) std::memcpy(to, from, bytes);
      return;
    }
    for (int64_t j = 0; j < bytes; j += sizeof(VecU)) store_raw(to + j, load_raw<VecU>(from + j));
  }

  const Window& window_;
  const Shape strides_;
  const uint8_t* const data_;
  const bool one_to_one_;
};

// One group's filters as [filters, taps * channels].
SignedOperand signed_filters(const Tensor& w, int64_t group, int64_t groups) {
  const Tensor by_tap =
      Tensor::over(w.data(), w.dtype, w.shape.before(2) + Shape{w.shape.from(2).numel()})
          .transposed(1, 2);
  return SignedOperand(Lines{Matrix(by_tap.split(0, groups).selected(0, group), 1), true});
}

}  // namespace

void prepare_quant_convolution(const NodeArgs& args) {
  using Packed = std::vector<IntegerWeights>;
  Node& node = args.node;
  const Tensor &x = node.input(0), &w = node.input(1);
  w.require_rank(3, 5);
  w.require_not_empty();
  require(!node.integer("ceil_mode", 0), kInvalid, "a convolution has no ceil_mode");
  const Window window(node, x, w.shape.from(2));
  const int64_t groups = node.integer("group", 1), filters = w.shape[0];
  w.require_that(groups > 0 && filters % groups == 0 && w.shape[1] * groups == x.shape[-1],
                 kInvalid, "it does not fit ", x.shape, " in ", groups, " groups");
  IntegerProduct product(node, window.output_shape + Shape{filters}, filters);
  const cube::Sizes sizes{window.pixels(), filters / groups, w.shape.from(1).numel()};
  const auto pack = [&] {
    auto all = std::make_shared<Packed>();
    for (int64_t g = 0; g < groups; ++g)
      all->emplace_back(signed_filters(w, g, groups), sizes.columns, sizes.depth);
    return all;
  };
  const auto packed = node.is_constant(1)
                          ? node.packed<Packed>(1, text("integer groups of ", groups), pack)
                          : nullptr;
  node.run([=, &w, image = PaddedImage(window, x, groups)]() mutable {
    product.refresh();
    const Scratch<uint8_t> padded(image.bytes());
    image.fill(product.left_zero_point(), padded.get());
    cube::for_each_product(
        groups, [&](int64_t) { return sizes; },
        [&](int64_t g) {
          product.multiply(BytePatches(image, padded.get(), g), signed_filters(w, g, groups),
                           packed ? &(*packed)[g] : nullptr, sizes, 0, g * sizes.columns);
        });
  });
}

}  // namespace cann::CANN_ISA
