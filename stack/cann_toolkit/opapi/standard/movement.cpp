// Functions that fill a tensor or move its elements. Most store a view of their input.
#include <algorithm>

#include "common/numbers.h"
#include "opapi/standard/formula.h"
#include "ops/elements.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

void store_moved(Program& program, const Tensor& result, const Tensor& self, const Tensor& out) {
  require_whole_bytes(self);
  out.require_dtype_of(self);
  program.store(result, out);
}

void triangle(Program& program, const Tensor& self, int64_t diagonal, int upper,
              const Tensor& out) {
  const Tensor result = program.call("Trilu", {self, program.constant(Integers{diagonal})},
                                     {{"upper", upper}}, self.dtype);
  program.allow_in_place();
  store_moved(program, result, self, out);
}

Tensor rolled(Program& program, const Tensor& x, int axis, int64_t shift) {
  const int64_t size = x.shape[axis];
  if (size == 0) return x;
  const int64_t wrapped = (shift % size + size) % size, rest = size - wrapped;
  const Tensor result = program.temporary(x.shape, x.dtype);
  program.copy(x.narrowed(axis, rest, wrapped), result.narrowed(axis, 0, wrapped));
  program.copy(x.narrowed(axis, 0, rest), result.narrowed(axis, wrapped, rest));
  return result;
}

// `x` with a new dimension of size 1.
Tensor unsqueezed(Tensor x, int axis) {
  x.shape = x.shape.before(axis) + Shape{1} + x.shape.from(axis);
  x.strides = x.strides.before(axis) + Shape{0} + x.strides.from(axis);
  return x;
}

}  // namespace

void InplaceCopy(Program& program, const Tensor& self, const Tensor& source) {
  if (source.dtype != self.dtype) require_number(self);
  program.store(broadcast_to(program.cast(source, self.dtype), self.shape), self);
}

void InplaceZero(Program& program, const Tensor& self) {
  require_whole_bytes(self);
  program.copy(program.zero(self.dtype), self);
}

void InplaceOne(Program& program, const Tensor& self) {
  InplaceFillScalar(program, self, Scalar::of(1));
}

void InplaceFillScalar(Program& program, const Tensor& self, const Scalar& value) {
  program.copy(program.constant(value, dtype_of_number(self)), self);
}

void InplaceMaskedFillScalar(Program& program, const Tensor& self, const Tensor& mask,
                             const Scalar& value) {
  mask.require_dtype({ACL_BOOL});
  const Term filled = where(Term::condition(broadcast_to(mask, self.shape)), value, self);
  program.store(evaluate(program, filled, dtype_of_number(self)), self);
}

void Arange(Program& program, const Scalar& start, const Scalar& end, const Scalar& step,
            const Tensor& out) {
  require_number(out);
  require(step.real > 0 ? start.real <= end.real : step.real < 0 && start.real >= end.real,
          kInvalid, "step is ", step.real, ", but it must lead from start, ", start.real,
          ", to end, ", end.real);
  const bool has_float =
      std::max({kind_of(start.dtype), kind_of(end.dtype), kind_of(step.dtype)}) == Kind::kFloat;
  const aclDataType wide = has_float ? ACL_DOUBLE : ACL_INT64;
  const Tensor values = program.call(
      "Range",
      {program.constant(start, wide), program.constant(end, wide), program.constant(step, wide)},
      {}, wide);
  program.store(with_rank_of(program.cast(values, out.dtype), out), out);
}

void Permute(Program& program, const Tensor& self, const Integers& dims, const Tensor& out) {
  self.require_that(dims.size() == static_cast<size_t>(self.rank()), kInvalid, "dims has ",
                    dims.size(), " elements");
  Tensor view = self;
  for (int i = 0; i < self.rank(); ++i) {
    const int axis = normalized_dim(dims[i], self);
    view.shape[i] = self.shape[axis];
    view.strides[i] = self.strides[axis];
  }
  ops::axis_bits(dims, self.rank());
  store_moved(program, view, self, out);
}

void Expand(Program& program, const Tensor& self, const Integers& size, const Tensor& out) {
  Shape shape = shape_of(size, "size");
  for (int i = 1; i <= std::min(self.rank(), shape.rank()); ++i) {
    if (shape[-i] == -1) shape[-i] = self.shape[-i];
  }
  store_moved(program, broadcast_to(self, shape), self, out);
}

void Slice(Program& program, const Tensor& self, int64_t dim, int64_t start, int64_t end,
           int64_t step, const Tensor& out) {
  const int axis = normalized_dim(dim, self);
  require(step > 0, kInvalid, "step is ", step, ", but it must be positive");
  const int64_t size = self.shape[axis], stride = std::min(step, size + 1);
  const auto bound = [=](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  Tensor view = self.narrowed(axis, bound(start),
                              ceil_div(std::max<int64_t>(bound(end) - bound(start), 0), stride));
  view.strides[axis] *= stride;
  store_moved(program, view, self, out);
}

void Cat(Program& program, const Tensors& tensors, int64_t dim, const Tensor& out) {
  aclDataType dtype = tensors[0].dtype;
  Tensors parts;
  for (const Tensor& tensor : tensors) {
    if (tensor.dtype != dtype) dtype = promoted(dtype, tensor);
    if (tensor.shape != Shape{0})
      parts.push_back(tensor);  // As in torch, that joins with anything.
  }
  if (parts.empty()) return program.store(tensors[0], out);
  const int axis = normalized_dim(dim, parts[0]);
  Shape shape = parts[0].shape.with(axis, 0);
  for (const Tensor& part : parts) {
    part.require_rank(shape.rank(), shape.rank());
    part.require_shape(shape.with(axis, part.shape[axis]));
    shape[axis] += part.shape[axis];
  }
  const Tensor result = program.temporary(shape, dtype);
  int64_t start = 0;
  for (const Tensor& part : parts) {
    program.copy(program.cast(part, dtype), result.narrowed(axis, start, part.shape[axis]));
    start += part.shape[axis];
  }
  program.store(result, out);
}

void Stack(Program& program, const Tensors& tensors, int64_t dim, const Tensor& out) {
  const int rank = tensors[0].rank() + 1;
  require(dim >= -rank && dim < rank, kInvalid, "dim is ", dim, ", but the result has rank ", rank);
  Tensors parts;
  for (const Tensor& tensor : tensors) {
    tensor.require_shape(tensors[0].shape);
    parts.push_back(unsqueezed(tensor, dim < 0 ? dim + rank : dim));
  }
  Cat(program, parts, dim, out);
}

void Repeat(Program& program, const Tensor& self, const Integers& repeats, const Tensor& out) {
  const Shape counts = shape_of(repeats, "repeats");
  self.require_that(counts.rank() >= self.rank(), kInvalid, "repeats is only ", counts);
  Tensor x = self;
  while (x.rank() < counts.rank()) x = unsqueezed(x, 0);
  Shape shape = x.shape;
  for (int i = 0; i < x.rank(); ++i) {
    require(counts[i] >= 0 && !__builtin_mul_overflow(shape[i], counts[i], &shape[i]), kInvalid,
            "repeats holds ", counts[i]);
  }
  out.require_shape(shape);  // Before the operator makes tables of that size.
  store_moved(program, program.call("Tile", {x, program.constant(repeats)}, {}, x.dtype), self,
              out);
}

void RepeatInterleaveIntWithDim(Program& program, const Tensor& self, int64_t repeats, int64_t dim,
                                int64_t output_size, const Tensor& out) {
  const Tensor x = with_a_dimension(self);
  const int axis = normalized_dim(dim, x);
  int64_t length;
  require(repeats >= 0 && !__builtin_mul_overflow(repeats, x.shape[axis], &length) &&
              length == output_size,
          kInvalid, "outputSize is ", output_size, ", but repeats is ", repeats,
          " for a length of ", x.shape[axis]);
  Tensor view = unsqueezed(x, axis + 1);
  view.shape[axis + 1] = repeats;
  store_moved(program, reshaped(program.cloned(view), x.shape.with(axis, output_size)), self, out);
}

void Roll(Program& program, const Tensor& x, const Integers& shifts, const Integers& dims,
          const Tensor& out) {
  require(shifts.size() == std::max<size_t>(dims.size(), 1), kInvalid, "shifts has ", shifts.size(),
          " elements, but dims has ", dims.size());
  if (dims.empty()) {
    const Tensor line = rolled(program, reshaped(program.dense(x), {x.numel()}), 0, shifts[0]);
    return store_moved(program, reshaped(line, x.shape), x, out);
  }
  Tensor result = with_a_dimension(x);
  for (size_t i = 0; i < dims.size(); ++i)
    result = rolled(program, result, normalized_dim(dims[i], with_a_dimension(x)), shifts[i]);
  store_moved(program, reshaped(result, x.shape), x, out);
}

void Tril(Program& program, const Tensor& self, int64_t diagonal, const Tensor& out) {
  triangle(program, self, diagonal, 0, out);
}

void Triu(Program& program, const Tensor& self, int64_t diagonal, const Tensor& out) {
  triangle(program, self, diagonal, 1, out);
}

void ConstantPadNd(Program& program, const Tensor& self, const Integers& pad, const Scalar& value,
                   const Tensor& out) {
  self.require_that(pad.size() % 2 == 0 && pad.size() <= 2u * self.rank(), kInvalid, "pad has ",
                    pad.size(), " elements");
  Integers pads(2 * self.rank());
  for (size_t i = 0; i < pad.size(); ++i) pads[(i % 2 + 1) * self.rank() - 1 - i / 2] = pad[i];
  const Tensor filler =
      value.real == 0 ? program.zero(self.dtype) : program.constant(value, dtype_of_number(self));
  require_whole_bytes(self);
  store_moved(program, program.call("Pad", {self, program.constant(pads), filler}, {}, self.dtype),
              self, out);
}

void ReflectionPad1d(Program& program, const Tensor& self, const Integers& padding,
                     const Tensor& out) {
  self.require_rank(2, 3);
  require(padding.size() == 2, kInvalid, "padding has ", padding.size(),
          " elements, but it must have 2");
  for (int64_t pad : padding)
    self.require_that(pad >= 0 && pad < self.shape[-1], kInvalid, "padding holds ", pad);
  const Tensors inputs{self, program.constant(padding), Tensor(), program.constant(Integers{-1})};
  store_moved(program, program.call("Pad", inputs, {{"mode", "reflect"}}, self.dtype), self, out);
}

}  // namespace cann::standard
