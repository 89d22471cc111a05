#include "op_host/arguments.h"

#include <cstring>

#include "op_host/numbers.h"
#include "soft_npu/operator.h"

namespace softnpu::host {
namespace {

using cann::kInvalid;
using cann::kNullArgument;
using cann::require;

template <class Handle, class T>
std::vector<T> read_array(bool (*read)(const Handle*, const T**, uint64_t*),
                          const softNpuArgument& argument, const std::string& name) {
  const T* values;
  uint64_t size;
  require(read(static_cast<const Handle*>(argument.value), &values, &size), kInvalid, name,
          " was destroyed");
  return {values, values + size};
}

Operand tensor_operand(const aclTensor* descriptor, const std::string& name, bool is_on_host) {
  softNpuTensorInfo info;
  require(descriptor != nullptr, kNullArgument, name, " holds a null tensor");
  require(softNpuReadTensor(descriptor, &info), kInvalid, name, " was destroyed");
  require(info.rank <= cann::kMaxRank, kInvalid, name, " has rank ", info.rank, ", above ",
          cann::kMaxRank);
  Operand operand;
  operand.type = static_cast<ge::DataType>(info.dataType);
  operand.format = static_cast<ge::Format>(info.format);
  for (uint64_t i = 0; i < info.rank; ++i) operand.shape.AppendDim(info.dims[i]);
  if (is_on_host) {
    const char* start =
        static_cast<const char*>(info.data) + ge::GetSizeInBytes(info.offset, operand.type);
    operand.values = gert::ContinuousVector(
        start, ge::GetSizeInBytes(operand.shape.GetShapeSize(), operand.type), 1);
  } else {
    operand.descriptor = descriptor;
  }
  return operand;
}

Operand scalar_operand(const aclScalar* scalar, const std::string& name) {
  const void* value;
  aclDataType type;
  require(softNpuReadScalar(scalar, &value, &type), kInvalid, name, " was destroyed");
  Operand operand;
  operand.type_of_numbers = static_cast<ge::DataType>(type);
  operand.numbers = {read_number(value, operand.type_of_numbers, name)};
  return operand;
}

template <class T>
Operand array_operand(const std::vector<T>& numbers, ge::DataType type) {
  Operand operand;
  operand.type_of_numbers = type;
  operand.numbers.assign(numbers.begin(), numbers.end());
  operand.shape = {static_cast<int64_t>(numbers.size())};
  return operand;
}

std::vector<Operand> read_port(const Port& port, const softNpuArgument& argument) {
  const std::string& name = port.name;
  if (argument.value == nullptr) {
    require(port.option == ops::OPTIONAL, kNullArgument, name, " is null, but it is required");
    return {};
  }
  switch (argument.kind) {
    case SOFT_NPU_ARGUMENT_TENSOR:
    case SOFT_NPU_ARGUMENT_HOST_TENSOR:
      return {tensor_operand(static_cast<const aclTensor*>(argument.value), name,
                             argument.kind == SOFT_NPU_ARGUMENT_HOST_TENSOR)};
    case SOFT_NPU_ARGUMENT_TENSOR_LIST: {
      std::vector<Operand> members;
      for (const aclTensor* member : read_array(softNpuReadTensorList, argument, name)) {
        members.push_back(tensor_operand(member, name, false));
      }
      return members;
    }
    case SOFT_NPU_ARGUMENT_SCALAR:
      return {scalar_operand(static_cast<const aclScalar*>(argument.value), name)};
    case SOFT_NPU_ARGUMENT_INT_ARRAY:
      return {array_operand(read_array(softNpuReadIntArray, argument, name), ge::DT_INT64)};
    case SOFT_NPU_ARGUMENT_FLOAT_ARRAY:
      return {array_operand(read_array(softNpuReadFloatArray, argument, name), ge::DT_FLOAT)};
    case SOFT_NPU_ARGUMENT_BOOL_ARRAY:
      return {array_operand(read_array(softNpuReadBoolArray, argument, name), ge::DT_BOOL)};
    default:
      cann::fail(kInvalid, name, " must be a tensor");
  }
}

template <class T>
gert::ContinuousVector elements_of(const std::vector<T>& values) {
  return {values.data(), values.size(), sizeof(T)};
}

AttributeValue read_attribute(const Attribute& attribute, const softNpuArgument& argument) {
  const std::string& name = attribute.name;
  const void* value = argument.value;
  if (value == nullptr) {
    require(attribute.has_default || !attribute.is_required, kNullArgument, name,
            " is null, but it is required");
    // With no default, it is zero or empty.
    return attribute.has_default ? attribute.value
                                 : AttributeValue{attribute.value.type, {nullptr, 0, 0}};
  }
  const auto typed = [&](AttributeType type, const gert::ContinuousVector& elements) {
    require(type == attribute.value.type, kInvalid, name,
            " does not have the type that the OpDef gives it");
    return AttributeValue{type, elements};
  };
  switch (argument.kind) {
    case SOFT_NPU_ARGUMENT_INT:
      return typed(AttributeType::kInt, {value, 1, sizeof(int64_t)});
    case SOFT_NPU_ARGUMENT_FLOAT: {
      const auto narrowed = static_cast<float>(*static_cast<const double*>(value));
      return typed(AttributeType::kFloat, {&narrowed, 1, sizeof narrowed});
    }
    case SOFT_NPU_ARGUMENT_BOOL:
      return typed(AttributeType::kBool, {value, 1, sizeof(bool)});
    case SOFT_NPU_ARGUMENT_STRING:
      return typed(AttributeType::kString,
                   {value, std::strlen(static_cast<const char*>(value)), 1});
    case SOFT_NPU_ARGUMENT_INT_ARRAY:
      return typed(AttributeType::kListInt,
                   elements_of(read_array(softNpuReadIntArray, argument, name)));
    case SOFT_NPU_ARGUMENT_FLOAT_ARRAY:
      return typed(AttributeType::kListFloat,
                   elements_of(read_array(softNpuReadFloatArray, argument, name)));
    case SOFT_NPU_ARGUMENT_BOOL_ARRAY:
      return typed(AttributeType::kListBool,
                   elements_of(read_array(softNpuReadBoolArray, argument, name)));
    default:
      cann::fail(kInvalid, name, " is an attribute, and cannot be a tensor");
  }
}

Ports ports_of(const Operands& operands) {
  Ports ports;
  for (const std::vector<Operand>& members : operands) {
    ports.instances.emplace_back(ports.tensors.size(), members.size());
    for (const Operand& operand : members) {
      gert::Tensor& tensor = ports.tensors.emplace_back();
      tensor.SetDataType(operand.type);
      tensor.SetOriginFormat(operand.format);
      tensor.SetStorageFormat(operand.format);
      tensor.MutableOriginShape() = operand.shape;
      tensor.MutableStorageShape() = operand.shape;
      tensor.SetAddr(operand.values.GetData());
    }
  }
  return ports;
}

}  // namespace

gert::ComputeNodeInfo Arguments::node(const Signature& signature) const {
  gert::ComputeNodeInfo node;
  node.type = signature.type.c_str();
  node.inputs = ports_of(inputs);
  node.outputs = ports_of(outputs);
  node.attributes.values = attributes;
  return node;
}

Arguments read_arguments(const Signature& signature, const softNpuArgument* arguments, size_t count,
                         bool with_outputs) {
  const size_t expected = signature.inputs.size() + signature.attributes.size() +
                          (with_outputs ? signature.outputs.size() : 0);
  require(count == expected, kInvalid, "it was given ", count,
          " arguments, but on this chip its OpDef has ", expected);
  Arguments read;
  for (const Port& port : signature.inputs) read.inputs.push_back(read_port(port, *arguments++));
  for (const Attribute& attribute : signature.attributes)
    read.attributes.push_back(read_attribute(attribute, *arguments++));
  for (const Port& port : signature.outputs) {
    read.outputs.push_back(with_outputs ? read_port(port, *arguments++) : std::vector<Operand>());
  }
  return read;
}

}  // namespace softnpu::host
