#include "stand_ins.h"

#include <cstdlib>

#include "allocators.h"
#include "boxed.h"

namespace soft_npu::backend {

c10::Storage weak_storage(const c10::Storage& storage) {
  void* const data = storage.mutable_data();  // Ends any sharing of a lazy copy.
  if (!is_device_memory(storage.data_ptr())) return storage;
  return {c10::Storage::use_byte_size_t(), storage.nbytes(), c10::DataPtr(data, storage.device()),
          device_allocator(), /*resizable=*/false};
}

at::Tensor weak_view(const at::Tensor& tensor) {
  return rebuild(tensor, weak_storage(tensor.storage()));
}

c10::Storage blank_storage(const c10::Storage& storage) {
  void* const data = storage.data() ? std::calloc(storage.nbytes(), 1) : nullptr;
  TORCH_CHECK_WITH(OutOfMemoryError, data || !storage.data(), "the host has no ", storage.nbytes(),
                   " bytes in which to try a captured operator");
  return {c10::Storage::use_byte_size_t(), storage.nbytes(),
          c10::DataPtr(data, data, std::free, storage.device()), device_allocator(),
          storage.resizable()};
}

std::vector<c10::IValue> StandIns::for_values(std::vector<c10::IValue> values) {
  for (c10::IValue& value : values) {
    map_tensors(value, [&](at::Tensor tensor) { return for_tensor(std::move(tensor)); });
  }
  return values;
}

at::Tensor StandIns::for_tensor(at::Tensor tensor) {
  if (!tensor.is_privateuseone()) return tensor;
  if (const auto* known = tensors_.find(tensor)) return known->host;
  const auto* storage = storages_.find(tensor.storage());
  if (!storage) storage = &storages_.add(tensor.storage(), make_storage_(tensor.storage()));
  at::Tensor stand_in = rebuild(tensor, storage->host);
  return tensors_.add(std::move(tensor), std::move(stand_in)).host;
}

at::Tensor StandIns::original_of(const at::Tensor& tensor) {
  if (const auto* known = tensors_.find(tensor)) return known->device;
  const auto* storage = storages_.find(tensor.storage());
  return storage ? rebuild(tensor, storage->device) : at::Tensor();
}

}  // namespace soft_npu::backend
