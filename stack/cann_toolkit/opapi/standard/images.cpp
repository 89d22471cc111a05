// Functions on images. Theirs have the channels first, and the general operators' have them last.
#include <algorithm>

#include "common/numbers.h"
#include "opapi/standard/cube_math.h"
#include "opapi/standard/formula.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

constexpr int64_t kMaxExtent = 1 << 20;  // That of ops/window.cpp.

// A value for each of `count` axes. One value stands for all.
Shape per_axis(const Integers& values, const char* name, size_t count, int64_t least) {
  const bool in_range = std::all_of(values.begin(), values.end(), [=](int64_t value) {
    return value >= least && value <= kMaxExtent;
  });
  require(in_range && (values.size() == 1 || values.size() == count), kInvalid, name,
          " must be 1 or ", count, " numbers from ", least, " to ", kMaxExtent);
  return shape_of(values.size() == 1 ? Integers(count, values[0]) : values, name);
}

Tensor channels_last(Tensor x) {
  for (int i = 1; i + 1 < x.rank(); ++i) x = x.transposed(i, i + 1);
  return x;
}

Tensor channels_first(Tensor x) {
  for (int i = x.rank() - 1; i > 1; --i) x = x.transposed(i, i - 1);
  return x;
}

// [N, C, H, W], of a float image that may lack N.
Tensor batched(const Tensor& self) {
  self.require_dtype(kFloatTypes);
  self.require_rank(3, 4);
  return self.rank() == 3 ? self.split(0, 1) : self;
}

void store_batched(Program& program, const Tensor& result, const Tensor& self, const Tensor& out) {
  out.require_dtype_of(self);
  program.store(self.rank() == 3 ? result.selected(0, 0) : result, out);
}

// Zeros of `shape`, with `x` from `starts` on, and `steps` apart. Both begin at dimension `first`.
Tensor among_zeros(Program& program, const Tensor& x, const Shape& shape, int first,
                   const Shape& starts, const Shape& steps) {
  const Tensor result = program.temporary(shape, x.dtype);
  program.copy(program.zero(x.dtype), result);
  Tensor inside = result;
  for (int i = 0; i < starts.rank(); ++i) {
    inside = inside.narrowed(first + i, starts[i], x.shape[first + i]);
    inside.strides[first + i] *= steps[i];
  }
  program.copy(x, inside);
  return result;
}

// The padding before each axis, and then that after each.
Shape convolution_pads(const Integers& padding, size_t axes, bool transposed) {
  if (transposed || axes == 3 || padding.size() != 2 * axes) {
    const Shape each = per_axis(padding, "padding", axes, 0);
    return each + each;
  }
  const Shape pairs = per_axis(padding, "padding", 2 * axes, 0);
  return axes == 1 ? pairs : Shape{pairs[0], pairs[2], pairs[1], pairs[3]};
}

// A transposed convolution is a plain one of the input spread out among zeros, with these weights.
Tensor mirrored_weights(Program& program, const Tensor& weight, int64_t groups) {
  Tensor view = weight;
  for (int i = 2; i < view.rank(); ++i) {
    view.offset += (view.shape[i] - 1) * view.strides[i];
    view.strides[i] = -view.strides[i];
  }
  return reshaped(program.cloned(view.split(0, groups).transposed(1, 2)),
                  Shape{groups * weight.shape[1], weight.shape[0] / groups} + weight.shape.from(2));
}

Tensor spread_out(Program& program, const Tensor& x, const Shape& kernel, const Shape& strides,
                  const Shape& dilations, const Shape& pads, const Shape& extra) {
  Shape shape = x.shape, reach;
  for (int i = 0; i < kernel.rank(); ++i) {
    require(extra[i] < std::max(strides[i], dilations[i]), kInvalid, "outputPadding is ", extra,
            ", but it must be below the stride or the dilation");
    require(kernel[i] <= kMaxExtent && x.shape[i + 1] <= INT32_MAX, kInvalid,
            "input or weight is too large");
    reach.push_back((kernel[i] - 1) * dilations[i]);
    shape[i + 1] = (x.shape[i + 1] - 1) * strides[i] + 1 + 2 * reach[i] + extra[i];
    require(x.shape[i + 1] > 0 && shape[i + 1] - 2 * pads[i] > reach[i], kInvalid,
            "padding leaves no output");
  }
  Tensor spread = among_zeros(program, x, shape, 1, reach, strides);
  for (int i = 0; i < kernel.rank(); ++i)
    spread = spread.narrowed(i + 1, pads[i], shape[i + 1] - 2 * pads[i]);
  return spread;
}

void require_small_pads(const Shape& pads, const Shape& kernel, const char* name) {
  for (int i = 0; i < pads.rank(); ++i)
    require(2 * pads[i] <= kernel[i % 2], kInvalid, name, " is ", pads,
            ", but it must be at most half of the kernel, ", kernel);
}

}  // namespace

void Convolution(Program& program, const Tensor& input, const Tensor& weight, const Tensor& bias,
                 const Integers& stride, const Integers& padding, const Integers& dilation,
                 bool transposed, const Integers& output_padding, int64_t groups,
                 const Tensor& output, int8_t cube_math_type) {
  input.require_rank(3, 5);
  weight.require_rank(input.rank(), input.rank());
  weight.require_not_empty();
  output.require_dtype(kFloatTypes);
  require(groups > 0 && weight.shape[0] % groups == 0, kInvalid, "groups is ", groups,
          ", but it must divide the first size of weight, ", weight.shape[0]);
  const size_t axes = input.rank() - 2;
  Shape strides = per_axis(stride, "stride", axes, 1),
        pads = convolution_pads(padding, axes, transposed);
  const Shape dilations = per_axis(dilation, "dilation", axes, 1);
  const aclDataType dtype = promoted(dtype_of_number(input), weight);
  Tensor x = cube_operand(program, channels_last(input), dtype, cube_math_type);
  Tensor filters = cube_operand(program, weight, dtype, cube_math_type);
  if (transposed) {
    const Shape extra =
        per_axis(output_padding.empty() ? Integers{0} : output_padding, "outputPadding", axes, 0);
    x = spread_out(program, x, weight.shape.from(2), strides, dilations, pads, extra);
    filters = mirrored_weights(program, filters, groups);
    strides = pads = {};
  }
  bias.require_shape({filters.shape[0]});
  const Tensor result = program.call(
      "Convolution", {x, filters, bias},
      {{"strides", strides}, {"pads", pads}, {"dilations", dilations}, {"group", groups}},
      output.dtype);
  program.store(channels_first(result), output);
}

void AvgPool2d(Program& program, const Tensor& self, const Integers& kernel_size,
               const Integers& given_strides, const Integers& paddings, bool ceil_mode,
               bool counts_padding, int64_t divisor, int8_t cube_math_type, const Tensor& out) {
  require_cube_math_type(cube_math_type);
  const Tensor x = channels_last(batched(self));
  const Shape kernel = per_axis(kernel_size, "kernelSize", 2, 1),
              pads = per_axis(paddings, "paddings", 2, 0);
  const Shape strides = given_strides.empty() ? kernel : per_axis(given_strides, "strides", 2, 1);
  require_small_pads(pads, kernel, "paddings");
  if (divisor == 0) {
    const Tensor result = program.call("Pooling", {x},
                                       {{"mode", "average"},
                                        {"kernel_shape", kernel},
                                        {"strides", strides},
                                        {"pads", pads + pads},
                                        {"ceil_mode", int{ceil_mode}},
                                        {"count_include_pad", int{counts_padding}}},
                                       x.dtype);
    return store_batched(program, channels_first(result), self, out);
  }
  // With zeros under every window, each average is a sum over the whole kernel.
  Shape shape = x.shape;
  for (int i = 0; i < 2; ++i) {
    const int64_t end = x.shape[i + 1] + pads[i], room = end + pads[i] - kernel[i];
    const int64_t last_start = room > 0 ? round_up(room, strides[i]) : 0;
    shape[i + 1] =
        std::max(end + pads[i], ceil_mode && last_start < end ? last_start + kernel[i] : 0);
  }
  const Tensor means = program.call(
      "Pooling", {among_zeros(program, x, shape, 1, pads, {1, 1})},
      {{"mode", "average"}, {"kernel_shape", kernel}, {"strides", strides}}, ACL_FLOAT);
  const Term quotients = Term(means) * (static_cast<double>(kernel.numel()) / divisor);
  store_batched(program, channels_first(evaluate(program, quotients, ACL_FLOAT, x.dtype)), self,
                out);
}

void MaxPool(Program& program, const Tensor& self, const Integers& kernel_shape,
             const Integers& given_strides, int64_t auto_pad, const Integers& given_pads,
             const Integers& dilations, int64_t ceil_mode, const Tensor& out) {
  const Tensor x = program.dense(channels_last(batched(self)));
  require(auto_pad == 0, kInvalid, "autoPad is ", auto_pad, ", but it must be 0");
  for (int64_t dilation : dilations)
    require(dilation == 1, kInvalid, "dilations holds ", dilation, ", but it must be 1");
  const Shape kernel = per_axis(kernel_shape, "kernelShape", 2, 1);
  const Shape strides =
      given_strides.empty() ? Shape{1, 1} : per_axis(given_strides, "strides", 2, 1);
  Shape pads = given_pads.empty() ? Shape{0, 0}
                                  : per_axis(given_pads, "pads", given_pads.size() == 4 ? 4 : 2, 0);
  if (pads.rank() == 2) pads = pads + pads;
  require_small_pads(pads, kernel, "pads");
  const auto pooled = [&](const Tensor& image) {
    return program.call(
        "Pooling", {image},
        {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}, {"ceil_mode", ceil_mode}},
        image.dtype);
  };
  // The operator passes over NaN, which torch keeps.
  const Tensor has_nan = pooled(evaluate(program, {"IsNaN", {x}}, x.dtype, ACL_UINT8));
  const Term result = where(Term::condition(has_nan), __builtin_nan(""), pooled(x));
  store_batched(program, channels_first(evaluate(program, result, x.dtype)), self, out);
}

void Im2col(Program& program, const Tensor& self, const Integers& kernel_size,
            const Integers& dilation, const Integers& padding, const Integers& stride,
            const Tensor& out) {
  Tensor x = batched(self);
  const Shape kernel = per_axis(kernel_size, "kernelSize", 2, 1),
              dilations = per_axis(dilation, "dilation", 2, 1);
  const Shape pads = per_axis(padding, "padding", 2, 0), strides = per_axis(stride, "stride", 2, 1);
  if (pads != Shape{0, 0}) {
    x = among_zeros(program, x,
                    x.shape.before(2) + Shape{x.shape[2] + 2 * pads[0], x.shape[3] + 2 * pads[1]},
                    2, pads, {1, 1});
  }
  Tensor windows = x;  // As [N, C, kernel, positions].
  for (int i = 0; i < 2; ++i) {
    const int64_t room = x.shape[i + 2] - (kernel[i] - 1) * dilations[i] - 1;
    self.require_that(room >= 0, kInvalid, "the kernel ", kernel, " does not fit in it");
    windows.shape[i + 2] = kernel[i];
    windows.strides[i + 2] *= dilations[i];
    windows.shape.push_back(room / strides[i] + 1);
    windows.strides.push_back(x.strides[i + 2] * strides[i]);
  }
  const Tensor columns = program.cloned(windows);
  store_batched(
      program,
      reshaped(columns, {x.shape[0], x.shape[1] * kernel.numel(), windows.shape.from(4).numel()}),
      self, out);
}

void UpsampleNearest2d(Program& program, const Tensor& self, const Integers& output_size,
                       const Tensor& out) {
  require_number(self);
  self.require_rank(4, 4);
  out.require_dtype_of(self);
  const Shape sizes = per_axis(output_size, "outputSize", 2, 1);
  self.require_that(self.shape.from(2).numel() > 0, kInvalid, "its images must not be empty");
  Tensor result = self;
  for (int axis : {3, 2}) {
    Integers sources(sizes[axis - 2]);
    for (size_t i = 0; i < sources.size(); ++i) sources[i] = i * self.shape[axis] / sources.size();
    result =
        program.call("Gather", {result, program.constant(sources)}, {{"axis", axis}}, self.dtype);
  }
  program.store(result, out);
}

}  // namespace cann::standard
