// GridSample and RoiAlign on channels-last images, with the channels in the lanes.
#include <algorithm>
#include <cmath>

#include "model/kernels/blend.h"
#include "model/kernels/float_io.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"

namespace cann::CANN_ISA {
namespace {

using model::data_of;

// Each tap of `outer` with each of `inner`, which are positions within a dimension of `size`.
CANN_INLINE int64_t combine(const Tap* outer, int64_t outer_count, const Tap* inner,
                            int64_t inner_count, int64_t size, Tap* to) {
  for (int64_t i = 0; i < outer_count; ++i) {
    for (int64_t j = 0; j < inner_count; ++j)
      *to++ = {outer[i].source * size + inner[j].source, outer[i].weight * inner[j].weight};
  }
  return outer_count * inner_count;
}

class GridSampler {
 public:
  explicit GridSampler(const Node& node)
      : mode_(model::choice(node, "mode", {"linear", "nearest", "cubic"})),
        padding_(model::choice(node, "padding_mode", {"zeros", "border", "reflection"})),
        aligned_(node.integer("align_corners", 0)),
        in_pixels_(node.integer("in_pixels", 0)) {}

  template <class T>
  void sample(const Tensor& x, const Tensor& grid, const Tensor& y, int64_t begin,
              int64_t end) const {
    constexpr int64_t kPixels = 64;
    const int64_t rank = x.rank() - 2, channels = x.shape[-1],
                  per_image = grid.shape.from(1).before(-1).numel();
    const bool direct = y.dtype == ACL_FLOAT;
    const Scratch<float> tile(direct ? 0 : kPixels * channels);
    for (int64_t first = begin, count; first < end; first += count) {
      count = std::min({kPixels, end - first, per_image - first % per_image});
      float widened[kPixels * 3];
      const float* points = read_floats(grid, first * rank, count * rank, widened);
      const T* image = data_of<T>(x) + first / per_image * x.strides[0];
      float* out = direct ? data_of<float>(y) + first * channels : tile.get();
      for (int64_t i = 0; i < count; ++i, points += rank) {
        Tap taps[2][64], along[4];
        int64_t total = taps_along(points[rank - 1], x.shape[1], taps[0]);
        for (int dim = 1; dim < rank; ++dim) {
          const int64_t size = x.shape[1 + dim],
                        more = taps_along(points[rank - 1 - dim], size, along);
          total = combine(taps[(dim - 1) % 2], total, along, more, size, taps[dim % 2]);
        }
        blend(image, channels, taps[(rank - 1) % 2], total, channels, out + i * channels);
      }
      if (!direct) write_floats(out, y, first * channels, count * channels);
    }
  }

 private:
  enum { kLinear, kNearest, kCubic };
  enum { kZeros, kBorder, kReflection };

  // Negative for a zero.
  int64_t source_outside(int64_t position, int64_t size) const {
    if (padding_ == kZeros) return -1;
    if (padding_ == kBorder || size == 1) return position < 0 ? 0 : size - 1;
    const int64_t period = 2 * (size - aligned_), folded = (position % period + period) % period;
    return folded < size ? folded : period - folded - !aligned_;
  }

  CANN_INLINE int64_t taps_along(float point, int64_t size, Tap* taps) const {
    const float exact = in_pixels_ ? point
                        : aligned_ ? (point + 1) / 2 * (size - 1)
                                   : ((point + 1) * size - 1) / 2;
    // NaN counts as far below the image.
    const float at = exact > -0x1p30f ? std::min(exact, 0x1p30f) : -0x1p30f;
    const float whole = mode_ == kNearest ? std::nearbyint(at) : std::floor(at), t = at - whole;
    int64_t count = 0;
    const auto add = [&](int step, float weight) CANN_INLINE_LAMBDA {
      int64_t source = static_cast<int64_t>(whole) + step;
      if (source < 0 || source >= size) source = source_outside(source, size);
      if (source >= 0) taps[count++] = {source, weight};
    };
    if (mode_ == kLinear) {
      add(0, 1 - t), add(1, t);
    } else if (mode_ == kNearest) {
      add(0, 1);
    } else {
      for (int step = -1; step <= 2; ++step) add(step, cubic_weight(std::fabs(step - t), -0.75f));
    }
    return count;
  }

  int mode_, padding_;
  bool aligned_, in_pixels_;
};

class RegionSampler {
 public:
  RegionSampler(const Node& node, const Tensor& x, const Tensor& y)
      : x_(x),
        y_(y),
        boxes_(node.input(1)),
        images_(node.input(2)),
        takes_greatest_(model::choice(node, "mode", {"avg", "max"})),
        centred_(!model::choice(node, "coordinate_transformation_mode",
                                {"half_pixel", "output_half_pixel"})),
        scale_(node.number("spatial_scale", 1)),
        ratio_(node.integer("sampling_ratio", 0)) {
    require(ratio_ <= kMostSamples, kInvalid, "sampling_ratio is over ", kMostSamples);
  }

  template <class T>
  void sample(int64_t region) const {
    float widened[4];
    const float* box = read_floats(boxes_, 4 * region, 4, widened);
    const int64_t image = model::element<int64_t>(images_, region), channels = x_.shape[3];
    require(image >= 0 && image < x_.shape[0], kInvalid, "the batch index ", image,
            " is out of bounds for a size of ", x_.shape[0]);
    const Bins rows(*this, 1, box[1], box[3]), columns(*this, 2, box[0], box[2]);
    const T* const pixels = data_of<T>(x_) + image * x_.strides[0];
    const Scratch<Tap> taps(4 * rows.samples * columns.samples);
    const bool direct = y_.dtype == ACL_FLOAT;
    const Scratch<float> tile(direct ? 0 : channels);
    int64_t at = region * y_.strides[0];
    for (int64_t i = 0; i < y_.shape[1]; ++i) {
      for (int64_t j = 0; j < y_.shape[2]; ++j, at += channels) {
        const int64_t count = combine(rows.taps(i), rows.counts[i], columns.taps(j),
                                      columns.counts[j], x_.shape[2], taps.get());
        float* out = direct ? data_of<float>(y_) + at : tile.get();
        takes_greatest_ ? greatest(pixels, taps.get(), count, out)
                        : blend(pixels, channels, taps.get(), count, channels, out);
        if (!direct) write_floats(out, y_, at, channels);
      }
    }
  }

 private:
  static constexpr int64_t kMostSamples = 1024;  // Along one side of one bin.

  // The taps of each bin along one dimension.
  struct Bins {
    Bins(const RegionSampler& sampler, int dim, float low, float high) {
      const int64_t size = sampler.x_.shape[dim], bins = sampler.y_.shape[dim];
      const float shift = sampler.centred_ ? 0.5f : 0, start = low * sampler.scale_ - shift;
      const float extent = high * sampler.scale_ - shift - start;
      const float step = (sampler.centred_ ? extent : std::max(extent, 1.0f)) / bins;
      require(sampler.ratio_ > 0 || step <= kMostSamples, kInvalid, "a region is ", extent,
              " pixels wide, which is too many samples");
      samples = sampler.ratio_ > 0 ? sampler.ratio_ : std::ceil(std::max(step, 0.0f));
      all = Scratch<Tap>(bins * 2 * samples + 1), counts = Scratch<int64_t>(bins);
      for (int64_t bin = 0; bin < bins; ++bin) {
        Tap *const first = taps(bin), *last = first;
        const auto add = [&](int64_t source, float weight) {
          if (sampler.takes_greatest_) return static_cast<void>(*last++ = {source, weight});
          // Neighbouring samples share pixels.
          Tap* same = std::find_if(last - std::min<int64_t>(last - first, 2), last,
                                   [=](Tap tap) { return tap.source == source; });
          if (same == last) *last++ = {source, 0};
          same->weight += weight / samples;
        };
        for (int64_t i = 0; i < samples; ++i) {
          const float exact = start + bin * step + (i + 0.5f) * step / samples;
          if (exact >= -1 && exact <= size) {
            const float at = std::clamp<float>(exact, 0, size - 1);
            const int64_t whole = std::min<int64_t>(at, size - 1);
            add(whole, 1 - (at - whole)), add(std::min(whole + 1, size - 1), at - whole);
          } else if (sampler.takes_greatest_) {
            add(0, 0);
          }
        }
        counts[bin] = last - first;
      }
    }

    Tap* taps(int64_t bin) const { return &all[bin * 2 * samples]; }

    int64_t samples;
    Scratch<Tap> all;
    Scratch<int64_t> counts;
  };

  // ONNX takes the greatest of the weighted pixels, not of the interpolated samples.
  template <class T>
  void greatest(const T* pixels, const Tap* taps, int64_t count, float* out) const {
    for_each_vector(x_.shape[3], [=, channels = x_.shape[3]](int64_t c, auto lanes) {
      VecF best = splat(count > 0 ? -kInfinity : 0);
      for (const Tap* tap = taps; tap != taps + count; ++tap)
        best = max(load(pixels + tap->source * channels + c, lanes) * tap->weight, best);
      store(out + c, best, lanes);
    });
  }

  const Tensor &x_, &y_, &boxes_, &images_;
  bool takes_greatest_, centred_;
  float scale_;
  int64_t ratio_;
};

void require_image(const Tensor& x, int least_rank, int most_rank) {
  x.require_dtype(kFloatTypes);
  x.require_rank(least_rank, most_rank);
  x.require_that(x.shape.from(1).numel() > 0, kInvalid, "its images must not be empty");
}

}  // namespace

void prepare_grid_sampling(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor &x = node.input(0), &grid = node.input(1);
  require_image(x, 3, 5);
  grid.require_dtype(kFloatTypes);
  grid.require_rank(x.rank(), x.rank());
  grid.require_shape(grid.shape.with(0, x.shape[0]).with(-1, x.rank() - 2));
  const Tensor& y = float_output(node, grid.shape.with(-1, x.shape[-1]));
  node.run([&x, &grid, &y, sampler = GridSampler(node)] {
    parallel_rows(y.shape.before(-1).numel(), 64 + x.shape[-1], [&](int64_t begin, int64_t end) {
      with_float_type(x.dtype,
                      [&](auto type) { sampler.sample<decltype(type)>(x, grid, y, begin, end); });
    });
  });
}

void prepare_region_sampling(const NodeArgs& args) {
  Node& node = args.node;
  const Tensor &x = node.input(0), &boxes = node.input(1), &images = node.input(2);
  require_image(x, 4, 4);
  images.require_dtype({ACL_INT32, ACL_INT64});
  boxes.require_dtype(kFloatTypes);
  boxes.require_shape({images.numel(), 4});
  const int64_t height = node.integer("output_height", 1), width = node.integer("output_width", 1);
  require(std::min(height, width) > 0 && std::max(height, width) <= 1 << 14, kInvalid,
          "output_height and output_width must be from 1 to ", 1 << 14);
  const Tensor& y = float_output(node, {images.numel(), height, width, x.shape[3]});
  node.run([&x, &y, sampler = RegionSampler(node, x, y)] {
    parallel_tasks(
        y.shape[0], y.numel() < kElementsPerThread ? 1 : thread_count(), [&](NextTask next) {
          for (int64_t region; (region = next()) >= 0;) {
            with_float_type(x.dtype, [&](auto type) { sampler.sample<decltype(type)>(region); });
          }
        });
  });
}

}  // namespace cann::CANN_ISA
