// The operators that the fallback cannot serve: they make, copy or re-label memory.
#include <ATen/EmptyTensor.h>
#include <ATen/native/TensorFactories.h>
#include <ATen/native/transformers/attention.h>
#include <ATen/ops/_fused_sdp_choice_native.h>
#include <ATen/ops/_has_compatible_shallow_copy_type_native.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>
#include <soft_npu/host.h>

#include "allocators.h"
#include "boxed.h"
#include "copies.h"
#include "devices.h"
#include "refusals.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

using at::Tensor;
using std::optional;

template <class Make>
Tensor make_empty(optional<at::ScalarType> dtype, optional<at::Device> device,
                  optional<bool> pin_memory, Make make) {
  TORCH_CHECK(!pin_memory.value_or(false), "pin_memory: only CPU tensors can be pinned");
  const CurrentDevice on_device(device ? device->index() : -1);
  const at::ScalarType type = c10::dtype_or_default(dtype);
  Tensor tensor(make(c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), type));
  // The allocator sets every bit, which is not a bool, nor NaN in the formats without -0.
  const bool unsigned_zero = type == at::kFloat8_e4m3fnuz || type == at::kFloat8_e5m2fnuz;
  if ((type == at::kBool || unsigned_zero) && softNpuIsStrict() && tensor.numel() > 0) {
    std::memset(tensor.mutable_data_ptr(), unsigned_zero ? 0x80 : 1, tensor.storage().nbytes());
  }
  const at::Context& settings = at::globalContext();
  if (settings.deterministicAlgorithms() && settings.deterministicFillUninitializedMemory()) {
    const int64_t count = tensor.storage().nbytes() / tensor.element_size();
    Tensor whole = at::from_blob(tensor.storage().mutable_data(), {count}, at::dtype(type));
    at::native::fill_empty_deterministic_(whole);
  }
  return tensor;
}

Tensor empty(at::IntArrayRef size, optional<at::ScalarType> dtype, optional<at::Layout>,
             optional<at::Device> device, optional<bool> pin_memory,
             optional<at::MemoryFormat> memory_format) {
  check_memory_format("empty", memory_format);
  return make_empty(dtype, device, pin_memory, [&](auto keys, auto type) {
    return at::detail::empty_generic(size, device_allocator(), keys, type, memory_format);
  });
}

Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride, optional<at::ScalarType> dtype,
                     optional<at::Layout>, optional<at::Device> device, optional<bool> pin_memory) {
  return make_empty(dtype, device, pin_memory, [&](auto keys, auto type) {
    return at::detail::empty_strided_generic(size, stride, device_allocator(), keys, type);
  });
}

Tensor& set_to_nothing(Tensor& self) {
  const Tensor nothing = empty({0}, self.scalar_type(), {}, self.device(), {}, {});
  self.unsafeGetTensorImpl()->set_storage_keep_dtype(nothing.storage());
  self.unsafeGetTensorImpl()->set_sizes_and_strides(nothing.sizes(), nothing.strides(), 0);
  return self;
}

Tensor copy_from(const Tensor& source, const Tensor& destination, bool non_blocking) {
  Tensor self = destination;
  return copy(self, source, non_blocking);
}

// Module.to keeps a parameter's identity, and so keeps weights tied, only if this is true.
bool has_compatible_shallow_copy_type(const Tensor& self, const Tensor& from) {
  const auto is_plain = [](const Tensor& t) {
    return (t.is_cpu() || t.is_privateuseone()) && t.key_set().has(c10::DispatchKey::Dense) &&
           !t.key_set().has(c10::DispatchKey::Python) && t.layout() == at::kStrided;
  };
  return (is_plain(self) && is_plain(from)) ||
         at::native::_has_compatible_shallow_copy_type(self, from);
}

void record_stream_of(Tensor& self, at::Stream stream) {
  record_stream(self.storage().data(), stream);
}

// For CPU kernels that work on any device's tensors, given that device is current.
void run_cpu_kernel_as_is(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const Tensor& self = top(stack, op.schema().arguments().size())->toTensor();
  const CurrentDevice on_device(self.device().index());
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

// The CPU kernel would move the data itself, unseen by the stream. So the storage grows first.
void resize_in_place(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::IValue* const arguments = top(stack, op.schema().arguments().size());
  const Tensor& self = arguments[0].toTensor();
  const at::DimVector sizes = arguments[1].toDimVector();
  const bool has_elements =
      std::all_of(sizes.begin(), sizes.end(), [](int64_t size) { return size > 0; });
  if (has_elements && self.storage().nbytes() > 0 && self.sizes() != at::IntArrayRef(sizes)) {
    const size_t bytes =
        at::detail::computeStorageNbytesContiguous(sizes, self.itemsize(), self.storage_offset());
    if (bytes > self.storage().nbytes()) resize_storage(self.storage(), bytes);
  }
  run_cpu_kernel_as_is(op, stack);
}

}  // namespace

void register_kernels() {
  using Key = c10::DispatchKey;
  using torch::CppFunction;
  torch::Library& aten = new_library("aten", Key::PrivateUse1);
  aten.impl("empty.memory_format", TORCH_FN(empty));
  aten.impl("empty_strided", TORCH_FN(empty_strided));
  aten.impl("as_strided", TORCH_FN(at::native::as_strided_tensorimpl));
  aten.impl("view", TORCH_FN(at::native::view));
  aten.impl("_reshape_alias", TORCH_FN(at::native::_reshape_alias));
  aten.impl("set_", TORCH_FN(set_to_nothing));
  aten.impl("copy_", TORCH_FN(copy));
  aten.impl("_copy_from", TORCH_FN(copy_from));
  aten.impl("record_stream", TORCH_FN(record_stream_of));
  aten.impl("resize_", CppFunction::makeFromBoxedFunction<&resize_in_place>());
  // native_dropout takes no generator: on host views it would draw from the CPU's.
  for (const char* name : {"set_.source_Storage", "set_.source_Storage_storage_offset",
                           "set_.source_Tensor", "is_set_to", "native_dropout"}) {
    aten.impl(name, CppFunction::makeFromBoxedFunction<&run_cpu_kernel_as_is>());
  }
  // This is a composite, which runs at the autograd key unless that is switched off.
  for (torch::Library* library : {&aten, &new_library("aten", Key::AutogradPrivateUse1)}) {
    library->impl("_has_compatible_shallow_copy_type", TORCH_FN(has_compatible_shallow_copy_type));
  }
  // Resolving a lazy conjugate or negation is itself a copy, so it would recurse for ever.
  for (Key key : {Key::Conjugate, Key::Negative}) {
    new_library("aten", key).impl("_copy_from", CppFunction::makeFallthrough());
  }
  at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(
      at::native::_fused_sdp_choice_cpp);
}

}  // namespace soft_npu::backend
