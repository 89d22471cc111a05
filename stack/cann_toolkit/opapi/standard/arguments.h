// The first phase of a standard function: it copies the arguments, and then plans from the copies.
// So an executor can be planned again when aclSetTensorAddr moves a tensor.
#pragma once

#include "opapi/standard/program.h"
#include "opdev/plan.h"
#include "soft_npu/rebinding.h"

namespace cann::standard {

class Arguments {
 public:
  // Each reader gives a key, which operator[] turns into the value.
  struct TensorKey {
    size_t index;
  };
  struct ListKey {
    size_t first, count;
  };
  struct ScalarKey {
    size_t index;
  };
  struct IntegersKey {
    size_t index;
  };

  TensorKey tensor(const aclTensor* handle, const char* name, unsigned accept);
  TensorKey image(const aclTensor* handle, const char* name, unsigned accept);
  ListKey list(const aclTensorList* handle, const char* name, unsigned accept);
  ScalarKey scalar(const aclScalar* handle, const char* name, unsigned accept);
  IntegersKey integers(const aclIntArray* handle, const char* name, unsigned accept);

  const Tensor& operator[](TensorKey key) const { return tensors_[key.index]; }
  Tensors operator[](ListKey key) const;
  const Scalar& operator[](ScalarKey key) const { return scalars_[key.index]; }
  const Integers& operator[](IntegersKey key) const { return integers_[key.index]; }

  // Checks what holds for every function, and adds the tensors to the call's footprint.
  void check_and_note() const;
  void move_tensor(softNpuTensorRole role, size_t index, void* address);

 private:
  Tensors tensors_;
  std::vector<bool> is_written_;
  std::vector<Scalar> scalars_;
  std::vector<Integers> integers_;
};

using Body = std::function<void(Program&, const Arguments&)>;

aclnnStatus plan_function(const char* name, uint64_t* workspace_size, aclOpExecutor** executor,
                          FunctionRef<Body(Arguments&)> read);

}  // namespace cann::standard
