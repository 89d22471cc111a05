// The untyped half of ACLNN_CMD, which is compiled once, in the bridge.
#pragma once

#include <atomic>

#include "aclnn/acl_meta.h"
#include "cann_ops_nn/dtypes.h"

namespace cann_ops_nn {

// The two phases of an operator, looked up at the first run of one ACLNN_CMD.
struct Symbols {
  constexpr Symbols(const char* name, const char* arguments) : name(name), arguments(arguments) {}

  const char* name;
  const char* arguments;  // As written in the source, so that errors can name them.
  std::atomic<void*> plan{nullptr};
  std::atomic<void*> launch{nullptr};
};

CANN_OPS_NN_API void* find_symbol(const char* name);

CANN_OPS_NN_API void apply_deterministic_setting();

// One run of an operator. Owns the descriptors that it makes, so an error leaks none.
class CANN_OPS_NN_API Call {
 public:
  explicit Call(Symbols& symbols);
  Call();  // Only converts arguments.
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Arguments are converted from left to right; this announces the next.
  void next_argument() { ++argument_; }

  aclTensor* tensor(const at::Tensor& value);
  aclTensor* tensor(const TensorWrapper& value);
  aclTensor* tensor(const StorageShapeTensor& value);
  aclTensorList* tensors(at::TensorList values, aclDataType dtype = ACL_DT_UNDEFINED);
  aclScalar* scalar(const at::Scalar& value);
  aclIntArray* array(at::ArrayRef<int64_t> values);
  aclBoolArray* array(at::ArrayRef<bool> values);
  aclFloatArray* array(at::ArrayRef<float> values);
  aclFloatArray* array(at::ArrayRef<double> values);
  const char* string(const char* data, size_t size);

  // Leaves the descriptors made so far to the caller.
  void disown() { owned_.clear(); }

  // Selects the device and returns the address of the first phase.
  void* begin();
  // Takes the first phase's results and runs the second.
  void finish(aclnnStatus planned, uint64_t workspace_size, aclOpExecutor* executor);

 private:
  struct Owned {
    void* object;
    void (*destroy)(void*);
  };

  template <auto Destroy, class T>
  T* own(T* object);
  aclTensor* describe(const TensorWrapper& value, bool flat_storage);
  void* address_of(const at::Tensor& value);
  aclDataType checked_dtype(const at::Tensor& value) const;
  void check_device(c10::Device device);
  void check_status(aclnnStatus status, const char* phase) const;
  template <class... Parts>
  void require(bool condition, const Parts&... parts) const;
  std::string argument_name(int index) const;

  Symbols& symbols_;
  int argument_ = -1;
  int first_tensor_ = -1;
  c10::DeviceIndex device_ = -1;
  c10::DeviceIndex previous_device_ = -1;
  bool is_rehearsal_ = false;  // The tensors are on the meta device, so only the first phase runs.
  c10::SmallVector<const void*, 0> rehearsed_storages_;
  void* stream_ = nullptr;
  c10::SmallVector<Owned, 16> owned_;
};

}  // namespace cann_ops_nn
