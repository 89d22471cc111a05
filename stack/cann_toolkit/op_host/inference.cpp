#include "op_host/inference.h"

#include "host_api/utilities.h"
#include "op_host/columns.h"
#include "op_host/host_call.h"

namespace softnpu::host {
namespace {

using cann::kInvalid;
using cann::require;

// A list of outputs is as long as the first list of inputs.
size_t length_of_lists(const Signature& signature, const Arguments& arguments) {
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (signature.inputs[i].option == ops::DYNAMIC) return arguments.inputs[i].size();
  }
  cann::fail(
      kInvalid,
      "no input is a list, so the length of its list of outputs is not known: pass the outputs");
}

// The tensors of an output before any function has run. Returns whether their shapes are known.
bool start_output(const Signature& signature, size_t output, Arguments& arguments) {
  const Port& port = signature.outputs[output];
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    const std::string& input = signature.inputs[i].name;
    if (input != port.name && input != port.follows_shape) continue;
    for (const Operand& operand : arguments.inputs[i])
      arguments.outputs[output].emplace_back().shape = operand.shape;
    return true;
  }
  arguments.outputs[output].resize(
      port.option == ops::DYNAMIC ? length_of_lists(signature, arguments) : 1);
  return false;
}

void require_known(const Port& port, const gert::Shape& shape) {
  bool is_known = shape.GetDimNum() <= cann::kMaxRank && shape.GetShapeSize() >= 0;
  for (size_t i = 0; is_known && i < shape.GetDimNum(); ++i) is_known = shape[i] >= 0;
  require(is_known, kInvalid, "the shape function gives ", port.name, " the shape ",
          Ops::Base::ToString(shape), ", which no tensor can have");
}

}  // namespace

void infer_outputs(const Signature& signature, Arguments& arguments) {
  const Functions& functions = signature.functions;
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const bool has_shape = start_output(signature, i, arguments);
    require(has_shape || functions.infer_shape, kInvalid, "it has no shape function for ",
            signature.outputs[i].name,
            ": register one with IMPL_OP_INFERSHAPE, or pass the outputs");
  }
  // The functions see the types of this column, which is settled once the outputs have theirs.
  Arguments provisional = arguments;
  adopt_column(signature, choose_column(signature, arguments), provisional);
  gert::ComputeNodeInfo node = provisional.node(signature);
  if (functions.infer_type) {
    gert::InferDataTypeContext context(node);
    call_host("the type function", kInvalid, [&] { return functions.infer_type(&context); });
  }
  if (functions.infer_shape) {
    gert::InferShapeContext context(node);
    call_host("the shape function", kInvalid, [&] { return functions.infer_shape(&context); });
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    // One that overwrites an input is that input, whatever the functions say.
    if (signature.input_behind(i) >= 0) arguments.outputs[i].clear();
    for (size_t member = 0; member < arguments.outputs[i].size(); ++member) {
      const gert::Tensor& inferred = *node.outputs.tensor(i, member);
      require_known(signature.outputs[i], inferred.GetOriginShape());
      arguments.outputs[i][member].shape = inferred.GetOriginShape();
      arguments.outputs[i][member].type = inferred.GetDataType();
    }
  }
  choose_column(signature, arguments);  // So that Meta refuses what the launch would.
}

}  // namespace softnpu::host
