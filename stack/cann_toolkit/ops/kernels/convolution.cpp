// Convolution of channels-last images: a product of [pixels, taps * channels] with the filters.
#include "ops/kernels/bands.h"
#include "ops/kernels/patches.h"
#include "ops/kernels/products.h"
#include "ops/kernels/winograd.h"

namespace cann::CANN_ISA {
namespace {

using ops::data_of;
using ops::Window;

// One group's filters as [filters, taps * channels].
cube::PlainOperand filters_of(const Tensor& w, int64_t group, int64_t groups) {
  const Tensor flat = Tensor::over(
      w.data(), w.dtype, {groups, w.shape[0] / groups, w.shape[1], w.shape.from(2).numel()});
  return cube::PlainOperand(Matrix(flat.selected(0, group).transposed(1, 2), 1), true);
}

using Packed = std::vector<cube::PackedWeights>;

// Null unless the filters are constant.
std::shared_ptr<const Packed> packed_filters(Node& node, int64_t groups, cube::Sizes sizes) {
  if (!node.is_constant(1)) return nullptr;
  const Tensor &x = node.input(0), &w = node.input(1);
  return node.packed<Packed>(1, text("groups of ", groups, layout_for(x, w)), [&] {
    auto all = std::make_shared<Packed>();
    for (int64_t g = 0; g < groups; ++g)
      all->emplace_back(float_engine(x, w), filters_of(w, g, groups), sizes.columns, sizes.depth);
    return all;
  });
}

// The image is input 0 and the inputs from this one on, joined along the channels.
constexpr int kSecondPart = 4;

std::vector<const Tensor*> parts_of_image(const Node& node) {
  const Tensor& first = node.input(0);
  std::vector<const Tensor*> parts{&first};
  for (int index = kSecondPart; index < node.input_count(); ++index) {
    const Tensor& part = node.input(index);
    part.require_dtype_of(first);
    part.require_rank(first.rank(), first.rank());
    part.require_shape(first.shape.before(-1) + part.shape.from(-1));
    parts.push_back(&part);
  }
  return parts;
}

void prepare_joined_product(Node& node, const Window& window,
                            const std::vector<const Tensor*>& parts, Epilogue epilogue) {
  const Tensor& w = node.input(1);
  require(node.is_constant(1) && window.taps() == 1 && node.integer("group", 1) == 1, kInvalid,
          "an image in parts needs constant filters of one pixel, in one group");
  for (const Tensor* part : parts) {
    part->require_that(part->shape[-1] > 0 && part->shape[-1] % 2 == 0, kInvalid,
                       "a part of an image needs an even number of channels");
  }
  const cube::Sizes sizes{window.pixels(), w.shape[0], w.shape[1]};
  node.run([=, packed = packed_filters(node, 1, sizes)]() mutable {
    epilogue.refresh();
    std::vector<Patches> patches;
    std::vector<cube::LeftPart> left;
    patches.reserve(parts.size());
    for (const Tensor* part : parts) {
      const int64_t channels = part->shape[-1];
      left.push_back({&patches.emplace_back(window, *part, cube::Span{0, channels}), channels});
    }
    const auto finish = [&](const cube::Result& result) { epilogue(result); };
    cube::multiply(left.data(), packed->front(), sizes, finish, epilogue.places());
  });
}

void prepare_product(Node& node, const Window& window, int64_t groups, Epilogue epilogue) {
  const Tensor &x = node.input(0), &w = node.input(1);
  const cube::Sizes sizes{window.pixels(), w.shape[0] / groups, w.shape.from(1).numel()};
  const auto packed = packed_filters(node, groups, sizes);
  node.run([=, &x, &w]() mutable {
    epilogue.refresh();
    cube::for_each_product(
        groups, [&](int64_t) { return sizes; },
        [&](int64_t g) {
          const Patches patches(window, x, {g * w.shape[1], w.shape[1]});
          const auto finish = [&](const cube::Result& result) {
            epilogue(result, 0, g * sizes.columns);
          };
          const cube::Places places = epilogue.places(0, g * sizes.columns);
          if (packed) return cube::multiply(patches, (*packed)[g], sizes, finish, places);
          cube::multiply(float_engine(x, w), patches, filters_of(w, g, groups), sizes, finish,
                         places);
        });
  });
  const bool has_plain_epilogue =
      (!node.optional_input(2) || node.is_constant(2)) && !node.optional_input(3);
  if (!node.is_static() || !packed || groups > 1 || !has_plain_epilogue) return;
  node.offer_pixels([=, &x](int64_t first, int64_t count, int64_t at) {
    Patches patches(window, x, {0, x.shape[-1]});
    patches.start_at(first);
    const auto finish = [&](const cube::Result& result) { epilogue(result, at); };
    cube::multiply(patches, packed->front(), {count, sizes.columns, sizes.depth}, finish,
                   epilogue.places(at));
  });
}

void prepare_depthwise(Node& node, const Window& window, Epilogue epilogue) {
  const Tensor &x = node.input(0), &w = node.input(1);
  const int64_t channels = w.shape[0], taps = window.taps();
  const auto by_tap = node.packed<std::vector<float>>(1, "depthwise", [&] {
    auto values = std::make_shared<std::vector<float>>(w.numel() + kLanes);
    float widened;
    for (int64_t i = 0; i < w.numel(); ++i)
      (*values)[i % taps * channels + i / taps] = *read_floats(w, i, 1, &widened);
    return values;
  });
  const ops::PixelMaker make_pixels = bands_pay(window, x) ? node.take_pixels() : nullptr;
  node.run([=, &x]() mutable {
    epilogue.refresh();
    const auto finish = [&](const cube::Result& result) { epilogue(result); };
    const Depthwise whole{window, x, by_tap->data(), finish, epilogue.places().out};
    make_pixels ? convolve_in_bands(whole, make_pixels) : convolve_depthwise(whole);
  });
}

}  // namespace

void prepare_convolution(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor &x = node.input(0), &w = node.input(1);
  for (const Tensor* operand : {&x, &w}) operand->require_dtype(kFloatTypes);
  w.require_rank(3, 5);
  w.require_not_empty();
  const Window window(node, x, w.shape.from(2));
  const std::vector<const Tensor*> parts = parts_of_image(node);
  const int64_t groups = node.integer("group", 1), filters = w.shape[0];
  int64_t channels = 0;
  for (const Tensor* part : parts) channels += part->shape[-1];
  w.require_that(groups > 0 && filters % groups == 0 && channels % groups == 0 &&
                     w.shape[1] == channels / groups,
                 kInvalid, "the input has ", channels, " channels in ", groups, " groups");
  Epilogue epilogue(node, 2, float_output(node, window.output_shape + Shape{filters}), filters);
  if (parts.size() > 1) return prepare_joined_product(node, window, parts, epilogue);
  if (node.is_constant(1) && groups > 1 && groups == channels && groups == filters)
    return prepare_depthwise(node, window, epilogue);
  if (!node.is_constant(1) || !node.is_static() || groups > 1 ||
      float_engine(x, w) != cube::Engine::kFloat32 ||
      !WinogradWeights::pays(window, channels, filters)) {
    return prepare_product(node, window, groups, epilogue);
  }
  const auto weights = node.packed<WinogradWeights>(
      1, "winograd", [&] { return std::make_shared<WinogradWeights>(w); });
  node.run([=, &x]() mutable {
    epilogue.refresh();
    weights->convolve(window, x, epilogue);
  });
}

}  // namespace cann::CANN_ISA
