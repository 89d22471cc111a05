#include "opapi/standard/types.h"

#include <algorithm>

namespace cann::standard {
namespace {

bool is_wide_unsigned(aclDataType dtype) {
  return dtype == ACL_UINT16 || dtype == ACL_UINT32 || dtype == ACL_UINT64;
}

}  // namespace

Kind kind_of(aclDataType dtype) {
  switch (dtype) {
    case ACL_BOOL:
      return Kind::kBool;
    case ACL_INT8:
    case ACL_INT16:
    case ACL_INT32:
    case ACL_INT64:
    case ACL_UINT8:
    case ACL_UINT16:
    case ACL_UINT32:
    case ACL_UINT64:
      return Kind::kInteger;
    case ACL_FLOAT16:
    case ACL_BF16:
    case ACL_FLOAT:
    case ACL_DOUBLE:
      return Kind::kFloat;
    default:
      return Kind::kOther;
  }
}

void require_number(aclDataType dtype, const char* name) {
  require(kind_of(dtype) != Kind::kOther, kInvalid, name, " has dtype ", TypeName{dtype},
          ", but it must be bool, an integer, float16, bfloat16, float32 or float64");
}

void require_whole_bytes(const Tensor& x) {
  const int bits = bits_of(x.dtype);
  require(bits >= 8 && bits <= 64, kInvalid, x.name, " has dtype ", TypeName{x.dtype},
          ", but its elements must have 1 to 8 bytes");
}

aclDataType dtype_of_number(const Tensor& x) {
  require_number(x);
  return x.dtype;
}

aclDataType promoted(aclDataType so_far, const Tensor& x) {
  const aclDataType other = dtype_of_number(x);
  if (so_far == other) return other;
  require(!is_wide_unsigned(so_far) && !is_wide_unsigned(other), kInvalid, x.name, " has dtype ",
          TypeName{other}, ", which cannot be combined with ", TypeName{so_far});
  if (kind_of(so_far) != kind_of(other)) return kind_of(so_far) > kind_of(other) ? so_far : other;
  if (bits_of(so_far) != bits_of(other)) return bits_of(so_far) > bits_of(other) ? so_far : other;
  return kind_of(other) == Kind::kFloat ? ACL_FLOAT : ACL_INT16;
}

aclDataType promoted(aclDataType so_far, const Scalar& x) {
  if (!x || kind_of(x.dtype) <= kind_of(so_far)) return so_far;
  return kind_of(x.dtype) == Kind::kFloat ? ACL_FLOAT : x.dtype;
}

Tensor with_rank_of(const Tensor& x, const Tensor& out) {
  const Shape leading = out.shape.before(std::max(out.rank() - x.rank(), 0));
  return leading.numel() == 1 ? x.expanded(leading + x.shape) : x;
}

Tensor reshaped(const Tensor& x, const Shape& shape) {
  Tensor view = x;
  view.shape = shape;
  view.strides = row_major_strides(shape);
  return view;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  bool fits = x.rank() <= shape.rank();
  for (int i = 1; fits && i <= x.rank(); ++i) fits = x.shape[-i] == 1 || x.shape[-i] == shape[-i];
  x.require_that(fits, kInvalid, "it must broadcast to ", shape);
  return x.expanded(shape);
}

Shape shape_of(const Integers& sizes, const char* name) {
  require(sizes.size() <= kMaxRank, kInvalid, name, " has ", sizes.size(), " elements, above ",
          kMaxRank);
  return Shape(sizes.data(), sizes.size());
}

}  // namespace cann::standard
