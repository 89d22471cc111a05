// Functions that read or write where their indices say.
#include "ops/kernels/general.h"
#include "standard_functions.h"

namespace cann::standard {
namespace {

void require_index(int64_t index, int64_t length, const char* name) {
  require(index >= 0 && index < length, kInvalid, name, " holds ", index,
          ", but the dimension has ", length, " positions");
}

// The dense indices, checked before anything is written. The operators would take negative ones.
Tensor checked_indices(Program& program, const Tensor& index, int64_t length) {
  index.require_dtype({ACL_INT32, ACL_INT64});
  const Tensor indices = program.dense(index);
  program.add_step({indices}, [length](const Tensors& bound) {
    const Tensor& all = bound[0];
    for (int64_t i = 0, count = all.numel(); i < count; ++i) {
      require_index(
          all.dtype == ACL_INT32 ? ops::data_of<int32_t>(all)[i] : ops::data_of<int64_t>(all)[i],
          length, all.name);
    }
  });
  return indices;
}

Tensor gathered(Program& program, const char* op, const Tensor& self, int64_t dim,
                const Tensor& index, const Tensor& out) {
  require_whole_bytes(self);
  out.require_dtype_of(self);
  const Tensor x = with_a_dimension(self);
  const int axis = normalized_dim(dim, x);
  return program.call(op, {x, checked_indices(program, index, x.shape[axis])}, {{"axis", axis}},
                      x.dtype);
}

}  // namespace

void IndexSelect(Program& program, const Tensor& self, int64_t dim, const Tensor& index,
                 const Tensor& out) {
  index.require_rank(0, 1);
  if (self.rank() == 0) index.require_numel(1);
  const Tensor result = gathered(program, "Gather", self, dim, with_a_dimension(index), out);
  program.store(self.rank() == 0 ? reshaped(result, {}) : result, out);
}

void Gather(Program& program, const Tensor& self, int64_t dim, const Tensor& index,
            const Tensor& out) {
  program.store(
      reshaped(gathered(program, "GatherElements", self, dim, with_a_dimension(index), out),
               index.shape),
      out);
}

void GatherV2(Program& program, const Tensor& self, int64_t dim, const Tensor& index,
              const Tensor& out) {
  program.store(gathered(program, "Gather", self, dim, index, out), out);
}

void Embedding(Program& program, const Tensor& weight, const Tensor& indices, const Tensor& out) {
  weight.require_rank(2, 2);
  GatherV2(program, weight, 0, indices, out);
}

void Scatter(Program& program, const Tensor& self, int64_t dim, const Tensor& index,
             const Tensor& source, int64_t reduce, const Tensor& out) {
  static constexpr const char* kReductions[] = {"none", "add", "mul"};
  require(reduce >= 0 && reduce <= 2, kInvalid, "reduce is ", reduce, ", but it must be 0, 1 or 2");
  require_number(self);
  out.require_dtype_of(self);
  const Tensor x = with_a_dimension(self), positions = with_a_dimension(index);
  Tensor updates = with_a_dimension(source);
  updates.require_rank(positions.rank(), positions.rank());
  for (int i = 0; i < updates.rank(); ++i)
    source.require_that(updates.shape[i] >= positions.shape[i], kInvalid, "index has shape ",
                        index.shape);
  updates.shape = positions.shape;
  const int axis = normalized_dim(dim, x);
  const Tensor result = program.call(
      "ScatterElements", {x, checked_indices(program, positions, x.shape[axis]), updates},
      {{"axis", axis}, {"reduction", kReductions[reduce]}}, x.dtype);
  program.store(reshaped(result, self.shape), out);
}

// It writes only the listed slices, since the target is often a large cache.
void InplaceIndexCopy(Program& program, const Tensor& self, int64_t dim, const Tensor& index,
                      const Tensor& source) {
  require_whole_bytes(self);
  source.require_dtype_of(self);
  index.require_rank(0, 1);
  const Tensor target = with_a_dimension(self), slices = with_a_dimension(source);
  const int axis = normalized_dim(dim, target);
  slices.require_shape(target.shape.with(axis, index.numel()));
  const Tensor indices =
      checked_indices(program, program.apart_from(index, self), target.shape[axis]);
  program.add_step({program.apart_from(slices, self), indices, target}, [axis](
                                                                            const Tensors& bound) {
    for (int64_t i = 0; i < bound[1].numel(); ++i) {
      dispatch::copy_strided_view({bound[0].selected(axis, i),
                                   bound[2].selected(axis, ops::element<int64_t>(bound[1], i))});
    }
  });
}

void IndexFillTensor(Program& program, const Tensor& self, int64_t dim, const Integers& index,
                     const Scalar& value, const Tensor& out) {
  out.require_dtype_of(self);
  const Tensor result = program.cloned(with_a_dimension(self));
  const int axis = normalized_dim(dim, result);
  for (int64_t position : index) require_index(position, result.shape[axis], "index");
  const Tensor filler =
      program.constant(value, dtype_of_number(self)).expanded(result.selected(axis, 0).shape);
  program.add_step({result}, [=](const Tensors& bound) {
    for (int64_t position : index)
      dispatch::copy_strided_view({filler, bound[0].selected(axis, position)});
  });
  program.store(reshaped(result, self.shape), out);
}

}  // namespace cann::standard
