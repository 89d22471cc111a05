// An operator's tensor argument, with the checks that op_api makes on it.
#pragma once

#include <vector>

#include "common/data_type.h"
#include "opdev/error.h"
#include "opdev/shape.h"

namespace cann {

// An aclDataType, or an integer that should be one, as part of a message.
struct TypeName {
  int64_t type;
};
void append_text(std::string& text, TypeName name);

using DataTypes = std::initializer_list<aclDataType>;
inline constexpr DataTypes kFloatTypes = {ACL_FLOAT16, ACL_BF16, ACL_FLOAT};
inline constexpr DataTypes k16BitFloatTypes = {ACL_FLOAT16, ACL_BF16};

// A copy of the descriptor, so it outlives it. An absent optional tensor is false.
struct Tensor {
  const char* name = "";
  bool present = false;
  aclDataType dtype = ACL_DT_UNDEFINED;
  aclFormat format = ACL_FORMAT_ND;  // NCL, NCHW and NCDHW are read as ND.
  Shape shape;
  Shape strides;
  int64_t storage_numel = 0;
  char* storage = nullptr;
  int64_t offset = 0;

  // Row-major memory of a kernel's own.
  static Tensor over(const void* data, aclDataType dtype, const Shape& shape);

  explicit operator bool() const { return present; }
  int rank() const { return shape.rank(); }
  int64_t numel() const { return shape.numel(); }
  int64_t element_size() const { return bits_of(dtype) / 8; }
  char* data() const { return offset == 0 ? storage : storage + offset * bits_of(dtype) / 8; }
  bool is_contiguous() const;

  // Views. A negative dimension counts from the end.
  Tensor transposed(int first, int second) const;
  Tensor narrowed(int dim, int64_t start, int64_t length) const;
  Tensor selected(int dim, int64_t index) const;
  Tensor split(int dim, int64_t outer) const;  // One dimension as [outer, size / outer].
  Tensor expanded(const Shape& target) const;  // Broadcast; the caller has checked that it can.
  // A 4-bit tensor as bytes, halved along the dimension of stride 1. Others are unchanged.
  Tensor packed() const;

  // Each passes for an absent tensor, and otherwise fails with a message that names this one.
  void require_dtype(DataTypes allowed, aclnnStatus status = kInvalid) const;
  void require_dtype_of(const Tensor& other, aclnnStatus status = kInvalid) const;
  void require_rank(int least, int most, aclnnStatus status = kInvalid) const;
  void require_shape(const Shape& expected, aclnnStatus status = kInvalid) const;
  void require_numel(int64_t expected, aclnnStatus status = kInvalid) const;
  void require_not_empty(aclnnStatus status = kInvalid) const;
  // "x has shape [4, 7], but " and then the parts.
  template <class... Parts>
  void require_that(bool condition, aclnnStatus status, const Parts&... parts) const {
    if (present && !condition) fail(status, name, " has shape ", shape, ", but ", parts...);
  }
};

// What an argument may be beyond a plain input.
enum Accept : unsigned {
  kPlain = 0,
  kOptional = 1,
  kWritten = 2,    // Elements must not share memory.
  kAnyFormat = 4,  // FRACTAL_NZ and the like.
};

// A null handle fails with 161001 unless it is optional. Read every argument before checking any,
// so that a null one is reported first.
Tensor read_tensor(const aclTensor* handle, const char* name, unsigned accept);

inline Tensor input(const aclTensor* handle, const char* name) {
  return read_tensor(handle, name, kPlain);
}
inline Tensor optional_input(const aclTensor* handle, const char* name) {
  return read_tensor(handle, name, kOptional);
}
inline Tensor output(const aclTensor* handle, const char* name) {
  return read_tensor(handle, name, kWritten);
}
inline Tensor optional_output(const aclTensor* handle, const char* name) {
  return read_tensor(handle, name, kWritten | kOptional);
}

// Empty for a null optional list or array.
std::vector<Tensor> read_tensor_list(const aclTensorList* handle, const char* name,
                                     unsigned accept);
std::vector<int64_t> optional_integers(const aclIntArray* handle, const char* name);

// `dim` counted from the front; it fails if it is not a dimension of the tensor.
int normalized_dim(int64_t dim, const Tensor& tensor, aclnnStatus status = kInvalid);

}  // namespace cann
