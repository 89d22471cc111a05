// Refuses the calls of PyTorch's own operators that a card refuses. SOFT_NPU_CHECKS=0 turns it off.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

namespace soft_npu::backend {

enum Refusals : unsigned {
  kChannelsLast = 1,
  kAllRefusals = ~0u,
};

// Sets the refusals that this thread waives, and returns those that it waived before.
unsigned exchange_waived(unsigned refusals);

// Waives refusals while it lives, for calls that are made here but that a card would not make.
class Waiver {
 public:
  explicit Waiver(Refusals refusals);
  Waiver(const Waiver&) = delete;
  ~Waiver() { exchange_waived(before_); }

 private:
  unsigned before_;
};

// Applies card_operators.csv to a call whose arguments are on top of the stack. It also warns, once
// for each operator, where a card would run the call on the CPU.
void check_operator(const c10::OperatorHandle& op, const torch::jit::Stack& stack);

// The right operand of a product of two matrices.
void check_tiled_weight(const c10::OperatorName& caller, const at::Tensor& weight);

// Any copy or cast.
void check_copy(const at::Tensor& destination, const at::Tensor& source);

// Whether this asks for channels-last, and a card would not give it.
bool is_refused(std::optional<at::MemoryFormat> format);
void check_memory_format(const char* caller, std::optional<at::MemoryFormat> format);

// False for a tensor that only stands for one, as in tracing.
bool has_device_memory(const at::Tensor& tensor);

}  // namespace soft_npu::backend
