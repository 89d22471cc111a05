// All that a wrapper includes, beside the header of its operator. See the operator guide.
#pragma once

#include <stdexcept>

#include "cann_ops_nn/aclnn.h"
#include "cann_ops_nn/kernel.h"

namespace cann_ops_nn {

using at::Tensor;
using OptionalTensor = std::optional<Tensor>;
using Tensors = std::vector<Tensor>;
using Ints = std::vector<int64_t>;
using Shape = c10::SmallVector<int64_t, op_infer::SIZE>;

// Reaches Python as a RuntimeError, with the operator's name in front.
struct CANN_OPS_NN_API BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

#define CANN_CHECK(condition, ...)                                               \
  do {                                                                           \
    if (!(condition)) throw ::cann_ops_nn::BadArgument(::c10::str(__VA_ARGS__)); \
  } while (false)

// A contiguous output on the device of `like`.
CANN_OPS_NN_API Tensor empty(const Tensor& like, at::IntArrayRef shape, at::ScalarType dtype);

inline Tensor empty(const Tensor& like, at::IntArrayRef shape) {
  return empty(like, shape, like.scalar_type());
}

inline Shape shape_of(const Tensor& tensor) {
  return op_infer::array_to_small_vector(tensor.sizes());
}

// The values of an int32 or int64 tensor. If it is on the NPU, the host waits for it.
CANN_OPS_NN_API Ints read_ints(const Tensor& tensor, const char* name);

CANN_OPS_NN_API void check_rank(const Tensor& tensor, const char* name, int64_t at_least);

// `dim` counted from the front, if the tensor has it.
CANN_OPS_NN_API int64_t wrap_dim(const Tensor& tensor, const char* name, int64_t dim);

// The shape with `dim`, which must be even, halved.
CANN_OPS_NN_API Shape halved(const Tensor& tensor, const char* name, int64_t dim = -1);

// GetAclDataType, with an error that names the argument.
CANN_OPS_NN_API aclDataType acl_dtype(int64_t code, const char* name);

// The torch dtype that holds such values: uint8 where torch has none, and for 4 bits.
CANN_OPS_NN_API at::ScalarType torch_dtype(aclDataType dtype);

}  // namespace cann_ops_nn
