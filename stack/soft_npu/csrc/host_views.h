// CPU tensors over npu memory, and the way back.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/SmallVector.h>

#include <unordered_map>

namespace soft_npu::backend {

// A tensor like `model` on `storage`, and on that storage's device.
at::Tensor rebuild(const at::Tensor& model, c10::Storage storage);

// A CPU tensor over the same bytes, which keeps them alive. Any other tensor is returned as it is.
at::Tensor host_view(const at::Tensor& tensor);

// Pairs of a device object and its host twin, searched by either. Most calls have a handful, but a
// `cat` may have a hundred thousand.
template <class T>
class Twins {
 public:
  struct Pair {
    T device, host;
  };

  const Pair& add(T device, T host) {
    pairs_.push_back({std::move(device), std::move(host)});
    return pairs_.back();
  }

  const Pair* find(const T& either) {
    if (pairs_.size() <= kScanned) {
      for (const Pair& pair : pairs_) {
        if (key(pair.device) == key(either) || key(pair.host) == key(either)) return &pair;
      }
      return nullptr;
    }
    for (; indexed_ < pairs_.size(); ++indexed_) {
      index_[key(pairs_[indexed_].device)] = index_[key(pairs_[indexed_].host)] = indexed_;
    }
    const auto found = index_.find(key(either));
    return found == index_.end() ? nullptr : &pairs_[found->second];
  }

  auto begin() const { return pairs_.begin(); }
  auto end() const { return pairs_.end(); }

 private:
  static constexpr size_t kScanned = 16;
  static const void* key(const at::Tensor& tensor) { return tensor.unsafeGetTensorImpl(); }
  static const void* key(const c10::Storage& storage) { return storage.unsafeGetStorageImpl(); }

  c10::SmallVector<Pair, 6> pairs_;
  std::unordered_map<const void*, size_t> index_;
  size_t indexed_ = 0;
};

// The host views of one call. Each npu tensor and storage gets exactly one, so the CPU kernel sees
// the same identities and overlaps as the caller.
class HostViews {
 public:
  at::Tensor to_host(at::Tensor tensor);

  // Applies to the npu tensors what the kernel did to their views: new sizes, or new memory.
  void write_back(c10::Device device);

  // An argument's own npu tensor, a view of one, or a new tensor that takes over the memory.
  at::Tensor to_device(const at::Tensor& result, c10::Device device);

 private:
  c10::Storage device_storage(const at::Tensor& host, c10::Device device);

  Twins<at::Tensor> tensors_;
  Twins<c10::Storage> storages_;
};

}  // namespace soft_npu::backend
