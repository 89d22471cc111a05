// OpDef: an operator's inputs, attributes and outputs, and the chips that it has a kernel for.
#pragma once

#include <list>

#include "attributes.h"
#include "registry.h"

// A setter of something that only a graph compiler or a card's build uses.
#define SOFT_NPU_IGNORED(Setter) \
  template <class... Arguments>  \
  auto& Setter(Arguments&&...) { \
    return *this;                \
  }

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class ScalarType {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16
};

struct ScalarVar {
  template <class Number>
  ScalarVar(ScalarType, Number number) : value(static_cast<double>(number)) {}
  double value;
};

}  // namespace ops

namespace softnpu::host {

enum class ValueForm { kTensor, kScalar, kScalarList, kArray };

// An input or an output, as it is declared.
struct Port {
  std::string name;
  ops::Option option = ops::REQUIRED;
  // Entry i of every port's lists is one allowed combination, a *column*.
  std::vector<ge::DataType> types;
  std::vector<ge::Format> formats;
  bool types_combine_freely = false;   // Each goes with every type of the other ports.
  std::string follows, follows_shape;  // The inputs whose types and shape it has.
  ValueForm form = ValueForm::kTensor;
  bool has_initial_value = false;
  double initial_value = 0;
  bool kernel_decides_shape = false;
};

struct Attribute {
  std::string name;
  bool is_required = true, has_default = false;
  AttributeValue value;
};

}  // namespace softnpu::host

namespace ops {

class SOFT_NPU_HOST_API OpParamDef {
 public:
  OpParamDef& ParamType(Option option);
  OpParamDef& DataType(const std::vector<ge::DataType>& types);
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& types);
  OpParamDef& Format(const std::vector<ge::Format>& formats);
  OpParamDef& FormatList(const std::vector<ge::Format>& formats);
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
  OpParamDef& ValueDepend(Option option, DependScope scope = DependScope::ALL);
  OpParamDef& Scalar();
  OpParamDef& ScalarList();
  OpParamDef& InitValue(uint64_t value);
  OpParamDef& InitValue(const ScalarVar& value);
  OpParamDef& OutputShapeDependOnCompute();
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
  SOFT_NPU_IGNORED(AutoContiguous)
  SOFT_NPU_IGNORED(IgnoreContiguous)
  SOFT_NPU_IGNORED(To)
  SOFT_NPU_IGNORED(Version)
  SOFT_NPU_IGNORED(Comment)

  softnpu::host::Port declared;
};

// Each type has a second form, which gives the default.
class SOFT_NPU_HOST_API OpAttrDef {
 public:
  OpAttrDef& AttrType(Option option);
  OpAttrDef& Int();
  OpAttrDef& Int(int64_t value);
  OpAttrDef& Float();
  OpAttrDef& Float(float value);
  OpAttrDef& Bool();
  OpAttrDef& Bool(bool value);
  OpAttrDef& String();
  OpAttrDef& String(const char* value);
  OpAttrDef& ListInt();
  OpAttrDef& ListInt(const std::vector<int64_t>& values);
  OpAttrDef& ListFloat();
  OpAttrDef& ListFloat(const std::vector<float>& values);
  OpAttrDef& ListBool();
  OpAttrDef& ListBool(const std::vector<bool>& values);
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& values = {});
  SOFT_NPU_IGNORED(Version)
  SOFT_NPU_IGNORED(Comment)

  softnpu::host::Attribute declared;
};

// A name that was given before gives the same object again.
class SOFT_NPU_HOST_API OpPorts {
 public:
  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);

  std::list<OpParamDef> declared_inputs, declared_outputs;
};

// For one chip. Its inputs and outputs replace the operator's of the same name.
class SOFT_NPU_HOST_API OpAICoreConfig : public OpPorts {
 public:
  OpAICoreConfig(const char* /*chip*/ = nullptr) {}
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
  SOFT_NPU_IGNORED(DynamicCompileStaticFlag)
  SOFT_NPU_IGNORED(DynamicFormatFlag)
  SOFT_NPU_IGNORED(DynamicRankSupportFlag)
  SOFT_NPU_IGNORED(DynamicShapeSupportFlag)
  SOFT_NPU_IGNORED(NeedCheckSupportFlag)
  SOFT_NPU_IGNORED(PrecisionReduceFlag)

  std::string kernel_file, kernel_function;  // Empty unless they are given.
};

class SOFT_NPU_HOST_API OpAICoreDef {
 public:
  OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {});
  OpAICoreDef& SetTiling(softnpu::host::TilingFunction function);
  SOFT_NPU_IGNORED(SetCheckSupport)
  SOFT_NPU_IGNORED(SetOpSelectFormat)
  SOFT_NPU_IGNORED(SetOpSupportInfo)
  SOFT_NPU_IGNORED(SetOpSpecInfo)
  SOFT_NPU_IGNORED(SetParamGeneralize)
  SOFT_NPU_IGNORED(LaunchWithZeroEleOutputTensors)

  std::vector<std::pair<std::string, OpAICoreConfig>> declared_chips;
  softnpu::host::TilingFunction declared_tiling = nullptr;
};

class SOFT_NPU_HOST_API OpDef : public OpPorts {
 public:
  explicit OpDef(const char* type);
  OpDef(const OpDef& other);
  ~OpDef();

  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return declared_core; }
  OpDef& SetInferShape(softnpu::host::ShapeFunction function);
  OpDef& SetInferDataType(softnpu::host::TypeFunction function);
  SOFT_NPU_IGNORED(SetInferShapeRange)
  SOFT_NPU_IGNORED(EnableFallBack)
  SOFT_NPU_IGNORED(FormatMatchMode)
  SOFT_NPU_IGNORED(Comment)

  std::string declared_type;
  std::list<OpAttrDef> declared_attributes;
  OpAICoreDef declared_core;
  softnpu::host::Functions declared_functions;
};

}  // namespace ops

namespace softnpu::host {

// `make` is called once the library has loaded, when the constants that it may use are there.
SOFT_NPU_HOST_API bool add_definition(ops::OpDef (*make)());

}  // namespace softnpu::host

#define OP_ADD(Class, ...)                                  \
  static const bool SOFT_NPU_UNIQUE(soft_npu_definition_) = \
      ::softnpu::host::add_definition([]() -> ::ops::OpDef { return Class(#Class); })

#undef SOFT_NPU_IGNORED
