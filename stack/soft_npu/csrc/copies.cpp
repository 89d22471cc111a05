#include "copies.h"

#include <ATen/MemoryOverlap.h>
#include <ATen/core/LegacyTypeDispatch.h>

#include <cstring>

#include "allocators.h"
#include "deferral.h"
#include "devices.h"
#include "refusals.h"
#include "stand_ins.h"
#include "streams.h"

namespace soft_npu::backend {
namespace {

constexpr char kCopy[] = "aten::copy_";

void copy_now(const at::Tensor& self, const at::Tensor& source) {
  const at::AutoDispatchBelowADInplaceOrView already_recorded;
  HostViews views;
  const auto on_host = [&](const at::Tensor& tensor) {
    return tensor.is_privateuseone() ? views.to_host(tensor) : tensor;
  };
  on_host(self).copy_(on_host(source));
}

std::function<void()> copy_for_later(const at::Tensor& self, const at::Tensor& source) {
  const PlainDispatch plain;
  at::assert_no_internal_overlap(self);
  at::assert_no_partial_overlap(self, source);
  const at::Tensor to = host_view(weak_view(self));
  const at::Tensor from = host_view(weak_view(source)).expand(self.sizes());
  if (are_dense_alike(to, from)) {
    return [to, from] { std::memmove(to.mutable_data_ptr(), from.const_data_ptr(), to.nbytes()); };
  }
  return [to, from] {
    const PlainDispatch as_captured;
    to.copy_(from);
  };
}

void queue_copy(aclrtStream stream, const Operands& operands, const at::Tensor& self,
                const at::Tensor& source) {
  if (!softNpuStreamDefersWork(stream)) {
    return run_work(stream, kCopy, operands, [&] { copy_now(self, source); });
  }
  defer_work(stream, kCopy, operands, copy_for_later(self, source));
}

void copy_and_wait(aclrtStream stream, const Operands& operands, const at::Tensor& self,
                   const at::Tensor& source) {
  const char* const who = "a copy that is blocking, or has host memory that is not pinned";
  // This refuses, unless the stream catches up.
  if (softNpuStreamDefersWork(stream)) raise_if_failed(softNpuWaitOnHost(who, stream));
  run_work(stream, kCopy, operands, [&] { copy_now(self, source); });
  raise_if_failed(softNpuWaitOnHost(who, stream));
}

}  // namespace

at::Tensor& copy(at::Tensor& self, const at::Tensor& source, bool non_blocking) {
  check_copy(self, source);
  initialize();
  const at::Tensor& other = self.is_privateuseone() ? source : self;
  if (!runtime_needs_work() || self.numel() == 0 || !(other.is_privateuseone() || other.is_cpu()) ||
      !other.has_storage() || source._is_zerotensor()) {
    copy_now(self, source);
    return self;
  }
  Operands operands(/*has_lasting_names=*/true);
  operands.add("self", self, /*is_written=*/true);
  operands.add("src", source, /*is_written=*/false);
  const aclrtStream stream = operands.stream();
  if (other.is_cpu() && !(non_blocking && is_pinned(other.storage().data()))) {
    copy_and_wait(stream, operands, self, source);
  } else if (other.is_cpu() || self.device() == source.device()) {
    queue_copy(stream, operands, self, source);
  } else {
    const aclrtStream sender = current_acl_stream(source.device().index());
    raise_if_failed(softNpuWaitOnStream(kCopy, stream, sender));
    queue_copy(stream, operands, self, source);
    raise_if_failed(softNpuWaitOnStream(kCopy, sender, stream));
  }
  return self;
}

bool are_dense_alike(const at::Tensor& a, const at::Tensor& b) {
  const bool in_one_order = (a.is_contiguous() && b.is_contiguous()) ||
                            (a.strides() == b.strides() && a.is_non_overlapping_and_dense());
  return in_one_order && a.numel() > 0 && a.dtype() == b.dtype() && a.is_conj() == b.is_conj() &&
         a.is_neg() == b.is_neg();
}

void resize_storage(const c10::Storage& storage, size_t bytes) {
  TORCH_CHECK(storage.resizable(), "resize_: this storage is not resizable");
  const CurrentDevice on_device(storage.device().index());
  c10::DataPtr data = device_allocator()->allocate(bytes);
  const void* const from = storage.data();
  void* const to = data.get();
  if (const size_t kept = from ? std::min(bytes, storage.nbytes()) : 0) {
    const auto move_data = [=] {
      std::memcpy(to, from, kept);
      return ACL_SUCCESS;
    };
    raise_if_failed(cann::submit(current_acl_stream(-1), "aten::resize_",
                                 cann::one_range("self", from, kept),
                                 cann::one_range("self", to, kept), move_data));
  }
  storage.set_data_ptr_noswap(std::move(data));
  storage.set_nbytes(bytes);
}

}  // namespace soft_npu::backend
