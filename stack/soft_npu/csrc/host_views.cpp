#include "host_views.h"

#include <c10/core/CPUAllocator.h>

#include <cstring>

#include "allocators.h"
#include "devices.h"
#include "streams.h"

namespace soft_npu::backend {
namespace {

using StoragePtr = c10::intrusive_ptr<c10::StorageImpl>;

void drop_storage(void* storage) { StoragePtr::reclaim(static_cast<c10::StorageImpl*>(storage)); }

bool is_borrowed(const c10::Storage& host) { return host.data_ptr().get_deleter() == drop_storage; }

c10::Storage borrow_on_host(const c10::Storage& storage) {
  void* bytes = storage.mutable_data();
  c10::DataPtr data(bytes, StoragePtr::reclaim_copy(storage.unsafeGetStorageImpl()).release(),
                    drop_storage, c10::Device(c10::kCPU));
  return {c10::Storage::use_byte_size_t(), storage.nbytes(), std::move(data),
          c10::GetCPUAllocator(), storage.resizable()};
}

// The bytes of a CPU storage as the device's: moved if that is allowed and they are device memory
// already, otherwise copied.
c10::DataPtr take_bytes(const c10::Storage& host, c10::Device device, bool may_move) {
  if (!host.data()) return {nullptr, device};
  if (may_move && is_device_memory(host.data_ptr())) {
    c10::DataPtr data = host.set_data_ptr({});
    data.unsafe_set_device(device);
    softNpuTrackMemory(data.get(), host.nbytes(), /*isPinned=*/false,
                       current_acl_stream(device.index()));
    return data;
  }
  const CurrentDevice on_device(device.index());
  c10::DataPtr data = device_allocator()->allocate(host.nbytes());
  std::memcpy(data.get(), host.data(), host.nbytes());
  return data;
}

}  // namespace

at::Tensor rebuild(const at::Tensor& model, c10::Storage storage) {
  constexpr c10::DispatchKeySet kLazyBits(
      {c10::DispatchKey::Conjugate, c10::DispatchKey::Negative, c10::DispatchKey::ZeroTensor});
  const auto backend =
      storage.device_type() == kNpu ? c10::DispatchKey::PrivateUse1 : c10::DispatchKey::CPU;
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), (model.key_set() & kLazyBits).add(backend), model.dtype());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(model.sizes(), model.strides(),
                                                      model.storage_offset());
  return tensor;
}

at::Tensor host_view(const at::Tensor& tensor) {
  if (!tensor.is_privateuseone()) return tensor;
  initialize();
  return rebuild(tensor, borrow_on_host(tensor.storage()));
}

at::Tensor HostViews::to_host(at::Tensor tensor) {
  if (const auto* known = tensors_.find(tensor)) return known->host;
  const auto* storage = storages_.find(tensor.storage());
  if (!storage) storage = &storages_.add(tensor.storage(), borrow_on_host(tensor.storage()));
  at::Tensor host = rebuild(tensor, storage->host);
  return tensors_.add(std::move(tensor), std::move(host)).host;
}

void HostViews::write_back(c10::Device device) {
  for (const auto& [original, host] : storages_) {
    if (is_borrowed(host)) continue;
    original.set_data_ptr_noswap(take_bytes(host, device, /*may_move=*/true));
    original.set_nbytes(host.nbytes());
  }
  for (const auto& [original, host] : tensors_) {
    c10::TensorImpl& impl = *original.unsafeGetTensorImpl();
    const auto* storage = storages_.find(host.storage());
    if (!storage || !storage->device.is_alias_of(original.storage())) {
      impl.set_storage_keep_dtype(device_storage(host, device));
    }
    if (host.sizes() != original.sizes() || host.strides() != original.strides() ||
        host.storage_offset() != original.storage_offset()) {
      impl.set_sizes_and_strides(host.sizes(), host.strides(), host.storage_offset());
    }
    if (host.is_conj() != original.is_conj()) impl._set_conj(host.is_conj());
    if (host.is_neg() != original.is_neg()) impl._set_neg(host.is_neg());
  }
}

at::Tensor HostViews::to_device(const at::Tensor& result, c10::Device device) {
  if (!result.defined() || !result.is_cpu()) return result;
  if (const auto* known = tensors_.find(result)) return known->device;
  TORCH_CHECK_NOT_IMPLEMENTED(
      result.layout() == c10::kStrided && !result.is_nested() && !result.is_quantized(),
      "the software NPU has only dense tensors: no sparse, nested or quantized ones");
  return rebuild(result, device_storage(result, device));
}

c10::Storage HostViews::device_storage(const at::Tensor& tensor, c10::Device device) {
  const c10::Storage& host = tensor.storage();
  if (const auto* known = storages_.find(host)) return known->device;
  const bool only_ours = tensor.use_count() == 1 && host.use_count() == 1;
  c10::DataPtr data = take_bytes(host, device, only_ours);
  c10::Storage storage(c10::Storage::use_byte_size_t(), host.nbytes(), std::move(data),
                       device_allocator(), /*resizable=*/true);
  return storages_.add(std::move(storage), host).device;
}

}  // namespace soft_npu::backend
