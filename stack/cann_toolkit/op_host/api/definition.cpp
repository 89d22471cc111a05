#include "host_api/definition.h"

#include <cstring>

namespace ops {
namespace {

using softnpu::host::AttributeType;
using softnpu::host::ValueForm;

template <class Part>
Part& named(std::list<Part>& parts, const char* name) {
  for (Part& part : parts) {
    if (part.declared.name == name) return part;
  }
  parts.emplace_back().declared.name = name;
  return parts.back();
}

template <class Owner, class Field, class Value>
Owner& set(Owner* owner, Field& field, const Value& value) {
  field = value;
  return *owner;
}

template <class T>
OpAttrDef& with_default(OpAttrDef& attribute, const T* values, size_t count) {
  attribute.declared.has_default = true;
  attribute.declared.value.elements = {values, count, sizeof(T)};
  return attribute;
}

}  // namespace

OpParamDef& OpParamDef::ParamType(Option option) { return set(this, declared.option, option); }

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& types) {
  return set(this, declared.types, types);
}

OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& types) {
  declared.types_combine_freely = true;
  return DataType(types);
}

OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& formats) {
  return set(this, declared.formats, formats);
}

// Of formats that combine freely, only a plain one can be given here.
OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& formats) {
  for (ge::Format format : formats) {
    if (declared.formats.empty() || format == ge::FORMAT_ND) declared.formats = {format};
  }
  return *this;
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
  if (what == FollowType::ALL || what == FollowType::DTYPE) declared.follows = input;
  if (what == FollowType::ALL || what == FollowType::SHAPE) declared.follows_shape = input;
  return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option, DependScope) {
  return set(this, declared.form, ValueForm::kArray);
}

OpParamDef& OpParamDef::Scalar() { return set(this, declared.form, ValueForm::kScalar); }

OpParamDef& OpParamDef::ScalarList() { return set(this, declared.form, ValueForm::kScalarList); }

OpParamDef& OpParamDef::InitValue(uint64_t value) { return InitValue({ScalarType::UINT64, value}); }

OpParamDef& OpParamDef::InitValue(const ScalarVar& value) {
  declared.has_initial_value = true;
  return set(this, declared.initial_value, value.value);
}

OpParamDef& OpParamDef::OutputShapeDependOnCompute() {
  return set(this, declared.kernel_decides_shape, true);
}

OpAttrDef& OpAttrDef::AttrType(Option option) {
  return set(this, declared.is_required, option == REQUIRED);
}

OpAttrDef& OpAttrDef::Int() { return set(this, declared.value.type, AttributeType::kInt); }
OpAttrDef& OpAttrDef::Float() { return set(this, declared.value.type, AttributeType::kFloat); }
OpAttrDef& OpAttrDef::Bool() { return set(this, declared.value.type, AttributeType::kBool); }
OpAttrDef& OpAttrDef::String() { return set(this, declared.value.type, AttributeType::kString); }
OpAttrDef& OpAttrDef::ListInt() { return set(this, declared.value.type, AttributeType::kListInt); }
OpAttrDef& OpAttrDef::ListFloat() {
  return set(this, declared.value.type, AttributeType::kListFloat);
}
OpAttrDef& OpAttrDef::ListBool() {
  return set(this, declared.value.type, AttributeType::kListBool);
}

OpAttrDef& OpAttrDef::Int(int64_t value) { return with_default(Int(), &value, 1); }
OpAttrDef& OpAttrDef::Float(float value) { return with_default(Float(), &value, 1); }
OpAttrDef& OpAttrDef::Bool(bool value) { return with_default(Bool(), &value, 1); }

OpAttrDef& OpAttrDef::String(const char* value) {
  return with_default(String(), value, value ? std::strlen(value) : 0);
}

OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& values) {
  return with_default(ListInt(), values.data(), values.size());
}

OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& values) {
  return with_default(ListFloat(), values.data(), values.size());
}

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& values) {
  const std::vector<uint8_t> bytes(values.begin(), values.end());
  return with_default(ListBool(), bytes.data(), bytes.size());
}

OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>&) {
  return set(this, declared.value.type, AttributeType::kNested);
}

OpParamDef& OpPorts::Input(const char* name) { return named(declared_inputs, name); }

OpParamDef& OpPorts::Output(const char* name) { return named(declared_outputs, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  if (std::strcmp(key, "opFile.value") == 0) kernel_file = value;
  if (std::strcmp(key, "opInterface.value") == 0) kernel_function = value;
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* chip, const OpAICoreConfig& config) {
  declared_chips.emplace_back(chip, config);
  return *this;
}

OpAICoreDef& OpAICoreDef::SetTiling(softnpu::host::TilingFunction function) {
  return set(this, declared_tiling, function);
}

// These three are here so that each host need not compile them.
OpDef::OpDef(const char* type) : declared_type(type) {}
OpDef::OpDef(const OpDef&) = default;
OpDef::~OpDef() = default;

OpAttrDef& OpDef::Attr(const char* name) { return named(declared_attributes, name); }

OpDef& OpDef::SetInferShape(softnpu::host::ShapeFunction function) {
  return set(this, declared_functions.infer_shape, function);
}

OpDef& OpDef::SetInferDataType(softnpu::host::TypeFunction function) {
  return set(this, declared_functions.infer_type, function);
}

}  // namespace ops
