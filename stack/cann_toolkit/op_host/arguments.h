// The arguments of one call, read from their descriptors.
#pragma once

#include "op_host/signature.h"
#include "opdev/tensor.h"
#include "soft_npu/ascendc_operator.h"

namespace softnpu::host {

// One tensor of a call.
struct Operand {
  ge::DataType type = ge::DT_UNDEFINED;  // Stays undefined until a column decides it.
  ge::Format format = ge::FORMAT_ND;
  gert::Shape shape;
  const aclTensor* descriptor = nullptr;  // Only for one in device memory.

  // For one that the caller gave by value. An aclScalar or an array takes the column's type, so its
  // numbers wait until that is known.
  std::vector<long double> numbers;
  ge::DataType type_of_numbers = ge::DT_UNDEFINED;
  gert::ContinuousVector values;
};

// For each input or output of the definition: no tensor if it is absent, and several for a list.
using Operands = std::vector<std::vector<Operand>>;

struct Arguments {
  // What the host code is shown. It points into these arguments.
  gert::ComputeNodeInfo node(const Signature& signature) const;

  Operands inputs, outputs;
  std::vector<AttributeValue> attributes;
};

// Without `with_outputs`, `arguments` ends after the attributes, and the outputs are left empty.
Arguments read_arguments(const Signature& signature, const softNpuArgument* arguments, size_t count,
                         bool with_outputs);

}  // namespace softnpu::host
