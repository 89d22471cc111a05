// Convolution of 8-bit channels-last images.
#include "opdev/parallel.h"
#include "ops/kernels/depthwise.h"
#include "ops/kernels/integer_product.h"
#include "ops/kernels/patches.h"

namespace cann::CANN_ISA {
namespace {

using ops::data_of;
using ops::Window;

// One group's filters as [filters, taps * channels].
ByteOperand signed_filters(const Tensor& w, int64_t group, int64_t groups) {
  const Tensor by_tap =
      Tensor::over(w.data(), w.dtype, w.shape.before(2) + Shape{w.shape.from(2).numel()})
          .transposed(1, 2);
  return ByteOperand(Lines{Matrix(by_tap.split(0, groups).selected(0, group), 1), true}, ACL_INT8);
}

void prepare_depthwise(Node& node, const Window& window, IntegerProduct product) {
  const Tensor &x = node.input(0), &w = node.input(1);
  const int64_t channels = w.shape[0];
  const int64_t taps = window.taps();
  const uint8_t flip = flip_between(w.dtype, ACL_INT8);
  std::vector<float> by_tap(w.numel() + kLanes);
  for (int64_t i = 0; i < w.numel(); ++i) {
    const auto code = static_cast<int8_t>(data_of<uint8_t>(w)[i] ^ flip);
    by_tap[i % taps * channels + i / taps] = code - product.right_zero_point(i / taps);
  }
  node.run([=, &x]() mutable {
    product.refresh();
    convolve_depthwise({window, x, by_tap.data(),
                        [&](const cube::Result& result) { product.deliver(result); },
                        product.place(), static_cast<float>(product.left_zero_point(x.dtype))});
  });
}

// The image with bytes of the type `wanted`: itself, or a copy in `room`.
Tensor in_byte_type(const Tensor& x, aclDataType wanted, Scratch<uint8_t>& room) {
  if (x.dtype == wanted) return x;
  room = Scratch<uint8_t>(x.numel());
  parallel_for(x.numel(), 4 * kElementsPerThread, [&](int64_t begin, int64_t end) {
    copy_flipped(data_of<uint8_t>(x) + begin, flip_between(x.dtype, wanted), end - begin,
                 &room[begin]);
  });
  return Tensor::over(room.get(), wanted, x.shape);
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
  const bool has_weights = node.is_constant(1) && (!node.optional_input(3) || node.is_constant(3));
  if (has_weights && w.shape[1] == 1 && groups == filters && window.taps() <= kMostExactTaps)
    return prepare_depthwise(node, window, product);
  const cube::Sizes sizes{window.pixels(), filters / groups, w.shape.from(1).numel()};
  const auto pack = [&] {
    auto all = std::make_shared<Packed>();
    for (int64_t g = 0; g < groups; ++g)
      all->emplace_back(signed_filters(w, g, groups), sizes.columns, sizes.depth,
                        /*shares_left=*/groups > 1);
    return all;
  };
  const auto packed = node.is_constant(1)
                          ? node.packed<Packed>(1, text("integer groups of ", groups), pack)
                          : nullptr;
  node.run([=, &x, &w]() mutable {
    product.refresh();
    Scratch<uint8_t> room;
    const Tensor image = in_byte_type(x, left_byte_type(packed ? &packed->front() : nullptr), room);
    cube::for_each_product(
        groups, [&](int64_t) { return sizes; },
        [&](int64_t g) {
          const Patches patches(window, image, {g * w.shape[1], w.shape[1]},
                                product.left_zero_point(image.dtype));
          product.multiply(patches, signed_filters(w, g, groups), packed ? &(*packed)[g] : nullptr,
                           sizes, 0, g * sizes.columns);
        });
  });
}

}  // namespace cann::CANN_ISA
