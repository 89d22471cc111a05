// Convolution of channels-last images: a product of [pixels, taps * channels] with the filters.
#include "ops/kernels/depthwise.h"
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

void prepare_product(Node& node, const Window& window, int64_t groups, Epilogue epilogue) {
  using Packed = std::vector<cube::PackedWeights>;
  const Tensor &x = node.input(0), &w = node.input(1);
  const cube::Sizes sizes{window.pixels(), w.shape[0] / groups, w.shape.from(1).numel()};
  const auto pack = [&] {
    auto all = std::make_shared<Packed>();
    for (int64_t g = 0; g < groups; ++g)
      all->emplace_back(float_engine(x, w), filters_of(w, g, groups), sizes.columns, sizes.depth);
    return all;
  };
  const auto packed =
      node.is_constant(1)
          ? node.packed<Packed>(1, text("groups of ", groups, layout_for(x, w)), pack)
          : nullptr;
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
  node.run([=, &x]() mutable {
    epilogue.refresh();
    convolve_depthwise({window, x, by_tap->data(),
 [&](const cube::Result& result) { epilogue(result); }, epilogue.places().out});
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
  const int64_t groups = node.integer("group", 1), channels = x.shape[-1], filters = w.shape[0];
  w.require_that(groups > 0 && filters % groups == 0 && channels % groups == 0 &&
                     w.shape[1] == channels / groups,
                 kInvalid, "the input has ", channels, " channels in ", groups, " groups");
  Epilogue epilogue(node, 2, float_output(node, window.output_shape + Shape{filters}), filters);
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
