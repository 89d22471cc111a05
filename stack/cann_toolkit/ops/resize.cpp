// Resize, one dimension after another.
#include <algorithm>
#include <cmath>

#include "opdev/buffer.h"
#include "ops/kernels/general.h"
#include "ops/remap.h"

namespace cann::ops {
namespace {

struct ResizedAxis {
  int dim;
  int64_t input, output;
  double scale, roi_start = 0, roi_end = 1;

  // Where an output position lies in the input; NaN if it is to be extrapolated.
  double source(std::string_view mode, int64_t position) const {
    const double width = scale * input, centred = (position + 0.5) / scale - 0.5;
    if (mode == "half_pixel") return centred;
    if (mode == "pytorch_half_pixel") return output > 1 ? centred : 0;
    if (mode == "half_pixel_symmetric") return input / 2.0 * (1 - output / width) + centred;
    if (mode == "asymmetric") return position / scale;
    if (mode == "tf_half_pixel_for_nn") return (position + 0.5) / scale;
    if (mode == "align_corners") return output > 1 ? position * (input - 1.0) / (output - 1) : 0;
    require(mode == "tf_crop_and_resize", kInvalid, "the coordinate mode '", std::string(mode),
            "' is not supported");
    const double fraction = output > 1 ? position / (output - 1.0) : 0.5;
    const double cropped = (roi_start + fraction * (roi_end - roi_start)) * (input - 1);
    return cropped >= 0 && cropped <= input - 1 ? cropped : NAN;
  }
};

std::vector<ResizedAxis> resized_axes(Node& node) {
  const Tensor& x = node.input(0);
  const std::vector<int> dims = listed_or_all_axes(node.integers("axes"), x.rank());
  const bool crops = node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  const auto roi = crops ? all_elements<double>(node.read(1)) : std::vector<double>();
  std::vector<double> scales = all_elements<double>(node.read(2));
  const std::vector<int64_t> sizes = node.read_integers(3);
  require((sizes.empty() ? scales.size() : sizes.size()) == dims.size() &&
              (roi.empty() || roi.size() == 2 * dims.size()),
          kInvalid, "roi, scales or sizes does not match the axes");
  const std::string_view policy =
      sizes.empty() ? "stretch" : node.text("keep_aspect_ratio_policy", "stretch");
  scales.resize(dims.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    scales[i] = static_cast<double>(sizes[i]) / x.shape[dims[i]];
  if (policy != "stretch") {
    const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
    scales.assign(dims.size(), double{policy == "not_larger" ? *least : *most});
  }
  std::vector<ResizedAxis> axes;
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t input = x.shape[dims[i]];
    if (input == 0 && (sizes.empty() || sizes[i] == 0)) continue;
    // In float32, as the scale is, so that 10 * 0.7 is 7.
    const double length = sizes.empty() ? static_cast<float>(scales[i]) * static_cast<float>(input)
                                        : scales[i] * input + 0.5;
    require(scales[i] > 0 && length < 1 << 26, kInvalid, "the scale ", scales[i], " is not valid");
    axes.push_back({dims[i], input, static_cast<int64_t>(length), scales[i]});
    if (!roi.empty()) axes.back().roi_start = roi[i], axes.back().roi_end = roi[dims.size() + i];
    if (scales[i] == 1 && axes.back().roi_start == 0 && axes.back().roi_end == 1) axes.pop_back();
  }
  return axes;
}

double nearest(std::string_view mode, double source) {
  if (mode == "floor") return std::floor(source);
  if (mode == "ceil") return std::ceil(source);
  return mode == "round_prefer_ceil" ? std::floor(source + 0.5) : std::ceil(source - 0.5);
}

// None where the position is extrapolated.
std::vector<Tap> taps_at(const Node& node, const ResizedAxis& axis, double source) {
  if (std::isnan(source)) return {};
  const bool cubic = node.text("mode", "") == "cubic",
             excludes = node.integer("exclude_outside", 0);
  const double a = node.number("cubic_coeff_a", -0.75),
               squeeze = node.integer("antialias", 0) ? std::min(axis.scale, 1.0) : 1;
  const double reach = (cubic ? 2 : 1) / squeeze;
  std::vector<Tap> taps;
  double total = 0;
  for (int64_t i = std::floor(source - reach) + 1; i < source + reach; ++i) {
    const double d = std::fabs(i - source) * squeeze;
    const double weight = cubic ? cubic_weight(d, a) : 1 - d;
    if (excludes && (i < 0 || i >= axis.input)) continue;
    taps.push_back({std::clamp<int64_t>(i, 0, axis.input - 1), static_cast<float>(weight)});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

struct Pass {
  AxisSplit split;
  std::vector<std::vector<Tap>> taps;  // For each output position.
};

}  // namespace

CANN_OPERATOR(Resize) {
  const Tensor& x = node.input(0);
  const std::string_view mode = node.text("coordinate_transformation_mode", "half_pixel");
  const float outside = node.number("extrapolation_value", 0);
  std::vector<ResizedAxis> axes = resized_axes(node);
  if (node.text("mode", "nearest") == "nearest" || axes.empty()) {
    Sources sources = identity_sources(x.shape);
    for (const ResizedAxis& axis : axes) {
      sources[axis.dim].clear();
      for (int64_t i = 0; i < axis.output; ++i) {
        const double source =
            nearest(node.text("nearest_mode", "round_prefer_floor"), axis.source(mode, i));
        sources[axis.dim].push_back(std::isnan(source) ? -1
                                                       : std::clamp(source, 0.0, axis.input - 1.0));
      }
    }
    return remap(node, sources, 4, outside);
  }

  x.require_dtype(kFloatTypes);
  Shape shape = x.shape;
  std::vector<Pass> passes;
  int64_t most = 0;
  // The last dimension costs the most for each element, so it is done while the tensor is small.
  if (axes.back().scale > 1) std::reverse(axes.begin(), axes.end());
  for (const ResizedAxis& axis : axes) {
    Pass& pass = passes.emplace_back(Pass{{shape, axis.dim}, {}});
    if (passes.size() > 1) most = std::max<int64_t>(most, checked_bytes(shape, ACL_UINT8));
    shape[axis.dim] = axis.output;
    for (int64_t i = 0; i < axis.output; ++i)
      pass.taps.push_back(taps_at(node, axis, axis.source(mode, i)));
  }
  const Pass& last = passes.back();
  const bool joins_last = passes.size() > 1 && last.split.inner == 1 &&
                          passes.end()[-2].split.inner == last.split.length &&
                          are_sparse(last.taps, last.split.length);
  const size_t count = passes.size() - joins_last;
  node.run([=, &x, &y = node.output(0, shape, x.dtype)] {
    if (y.numel() == 0) return;
    in_passes(x, y, count, most, [&](size_t i, const Tensor& from, const Tensor& to) {
      const auto* inner_taps = joins_last && i + 1 == count ? &passes.back().taps : nullptr;
      dispatch::interpolate({{from, to, passes[i].split}, passes[i].taps, outside, inner_taps});
    });
  });
}

}  // namespace cann::ops
