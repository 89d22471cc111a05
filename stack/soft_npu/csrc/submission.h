// Sends work on torch's tensors to the runtime, which checks it for missing waits or keeps it for a
// graph. See soft_npu/submit.h.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/FunctionRef.h>
#include <soft_npu/checks.h>
#include <soft_npu/streams.h>
#include <soft_npu/submit.h>

#include <functional>

#include "fallback.h"

namespace soft_npu::backend {

// If this is false, work may just run.
inline bool runtime_needs_work() { return softNpuChecksAreOn() || softNpuAnyStreamDefersWork(); }

// The tensors that a piece of work reads and writes. It holds neither them nor their names, since
// counting references would cost a small operator a fiftieth of its time.
class Operands {
 public:
  // `has_lasting_names` promises that the work's name and these names are never freed.
  explicit Operands(bool has_lasting_names = false) : has_lasting_names(has_lasting_names) {}

  void add(const char* name, const c10::TensorImpl* tensor, bool is_written) {
    operands_.push_back({name, tensor, is_written});
  }
  void add(const char* name, const at::Tensor& tensor, bool is_written) {
    add(name, tensor.unsafeGetTensorImpl(), is_written);
  }
  // For each npu tensor in `value`, however deep in lists.
  void add_all(const char* name, const c10::IValue& value, bool is_written);

  void list(bool written, cann::Ranges ranges) const;
  // The current stream of the first npu tensor's device, or else of the current device.
  aclrtStream stream() const;

  const bool has_lasting_names;

 private:
  struct Operand {
    const char* name;
    const c10::TensorImpl* tensor;
    bool is_written;
  };
  c10::SmallVector<Operand, 6> operands_;
};

// Runs `work`, which may add its results to the operands. It throws what `work` throws. The stream
// must not defer its work.
void run_work(aclrtStream stream, const char* name, const Operands& operands,
              c10::function_ref<void()> work);

// For a stream that defers its work. `work` may run many times, on any thread. It should hold weak
// views (stand_ins.h), since a graph does not keep memory alive.
void defer_work(aclrtStream stream, const char* name, const Operands& operands,
                std::function<void()> work);

// Submits `run_on_host_now(op, stack, kernel)`. The schema says what it reads and writes.
void submit_operator(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel);

}  // namespace soft_npu::backend
