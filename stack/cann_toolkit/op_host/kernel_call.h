// The second phase of an Ascend C operator: lays out the kernel's arguments, and launches it.
#pragma once

#include <deque>

#include "op_host/arguments.h"
#include "opdev/buffer.h"

namespace softnpu::host {

class KernelCall {
 public:
  // It copies what it needs of the descriptors, within the first phase. `signature` must last.
  KernelCall(const Signature& signature, const Arguments& arguments);

  void run(softNpuOperatorKernel kernel, const Tiling& tiling, void* workspace,
           size_t workspace_size) const;

 private:
  // One tensor: in device memory, or given by value.
  struct Piece {
    cann::Tensor tensor;
    gert::Shape shape;
    gert::ContinuousVector values;
  };
  // One argument of the kernel.
  struct Slot {
    const Port* port;
    bool is_written;
    int same_as;  // For an output that overwrites an input, that input's slot; otherwise -1.
    std::vector<Piece> pieces;
  };
  class Memory;

  void add_slot(const Port& port, const std::vector<Operand>& operands, bool is_written,
                int same_as);

  const char* name_;
  std::vector<Slot> slots_;
};

}  // namespace softnpu::host
