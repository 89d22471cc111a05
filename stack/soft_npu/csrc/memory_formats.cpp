// The operators that refuse or ignore channels_last on a card. `empty` and `to` refuse it too.
#include <ATen/ops/clone_native.h>
#include <ATen/ops/contiguous_native.h>
#include <ATen/ops/resize_as_native.h>

#include "refusals.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

at::Tensor clone_as_on_card(const at::Tensor& self, std::optional<at::MemoryFormat> format) {
  return at::native::clone(self, is_refused(format) ? at::MemoryFormat::Contiguous : format);
}

at::Tensor contiguous_as_on_card(const at::Tensor& self, at::MemoryFormat format) {
  // torch's own composites ask for the format that a tensor nearly has, to close its gaps.
  if (is_refused(format) && has_device_memory(self) && !self.is_contiguous(format) &&
      self.suggest_memory_format() != format) {
    check_memory_format("contiguous", format);
  }
  const Waiver obeys(kChannelsLast);
  return at::native::contiguous(self, format);
}

const at::Tensor& resize_as_on_card(const at::Tensor& self, const at::Tensor& model,
                                    std::optional<at::MemoryFormat> format) {
  check_memory_format("resize_as_", format);
  return at::native::resize_as_(self, model, format);
}

}  // namespace

void register_memory_formats() {
  using Key = c10::DispatchKey;
  torch::Library& aten = new_library("aten", Key::PrivateUse1);
  aten.impl("clone", TORCH_FN(clone_as_on_card));
  aten.impl("resize_as_", TORCH_FN(resize_as_on_card));
  // This is a composite, which runs at the autograd key unless that is switched off.
  for (torch::Library* library : {&aten, &new_library("aten", Key::AutogradPrivateUse1)}) {
    library->impl("contiguous", TORCH_FN(contiguous_as_on_card));
  }
}

}  // namespace soft_npu::backend
