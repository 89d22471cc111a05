// Tensors that take the place of npu tensors, with the same layouts on other storages.
#pragma once

#include <ATen/core/ivalue.h>

#include "host_views.h"

namespace soft_npu::backend {

// The same memory, which it does not keep alive if that is the device allocator's.
c10::Storage weak_storage(const c10::Storage& storage);
at::Tensor weak_view(const at::Tensor& tensor);

// New memory of the same size, all zeros. Pages that are never touched cost nothing.
c10::Storage blank_storage(const c10::Storage& storage);

// Each tensor and storage gets exactly one stand-in, so a kernel sees the same identities and
// overlaps as the caller.
class StandIns {
 public:
  using MakeStorage = c10::Storage (*)(const c10::Storage&);
  explicit StandIns(MakeStorage make_storage) : make_storage_(make_storage) {}

  // A copy of the values, with a stand-in for each npu tensor.
  std::vector<c10::IValue> for_values(std::vector<c10::IValue> values);

  // The original of a stand-in, or the like view of an original. Undefined for any other tensor.
  at::Tensor original_of(const at::Tensor& tensor);

  // Calls `visit(original, stand_in)` for each tensor.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [original, stand_in] : tensors_) visit(original, stand_in);
  }

 private:
  at::Tensor for_tensor(at::Tensor tensor);

  MakeStorage make_storage_;
  Twins<at::Tensor> tensors_;
  Twins<c10::Storage> storages_;
};

}  // namespace soft_npu::backend
