// The values that a standard function takes, and the rules for their dtypes.
#pragma once

#include <vector>

#include "opdev/tensor.h"

namespace cann::standard {

using Tensors = std::vector<Tensor>;
using Integers = std::vector<int64_t>;

struct Scalar {
  static Scalar of(double value) { return {"", ACL_DOUBLE, value, 0}; }
  explicit operator bool() const { return dtype != ACL_DT_UNDEFINED; }

  const char* name = "";
  aclDataType dtype = ACL_DT_UNDEFINED;
  double real = 0;
  int64_t whole = 0;  // The exact value, unless it is a float.
};

// A result may be cast to its own kind or a later one.
enum class Kind { kBool, kInteger, kFloat, kOther };
Kind kind_of(aclDataType dtype);

// Fails unless it is bool, an integer or a float of at least 16 bits.
void require_number(aclDataType dtype, const char* name);
inline void require_number(const Tensor& x) { require_number(x.dtype, x.name); }
// Fails unless its elements can be moved one by one.
void require_whole_bytes(const Tensor& x);

// The dtype in which `so_far`, the dtype of earlier operands, is combined with one more.
aclDataType promoted(aclDataType so_far, const Tensor& x);
aclDataType promoted(aclDataType so_far, const Scalar& x);
aclDataType dtype_of_number(const Tensor& x);
inline aclDataType at_least_float(aclDataType dtype) {
  return kind_of(dtype) == Kind::kFloat ? dtype : ACL_FLOAT;
}

// A tensor of rank 0 as one of rank 1, since it takes the dimensions -1 and 0.
inline Tensor with_a_dimension(const Tensor& x) { return x.rank() == 0 ? x.expanded({1}) : x; }
// `x` with leading dimensions of size 1, if `out` has them: some programs use only one rank.
Tensor with_rank_of(const Tensor& x, const Tensor& out);
// For a contiguous tensor.
Tensor reshaped(const Tensor& x, const Shape& shape);
// `x` broadcast to `shape`. It fails if that is not possible.
Tensor broadcast_to(const Tensor& x, const Shape& shape);
Shape shape_of(const Integers& sizes, const char* name);

}  // namespace cann::standard
