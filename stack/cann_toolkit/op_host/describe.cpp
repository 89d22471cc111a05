// A signature as JSON. The names are those of the fields in cann_ascendc/_operators/definition.py.
#include "op_host/json.h"
#include "op_host/signature.h"

namespace softnpu::host {
namespace {

template <class Enum>
std::string numbers(const std::vector<Enum>& values) {
  return json::array(values.size(), [&](size_t i) { return json::of(int64_t{values[i]}); });
}

std::string describe_port(const Port& port, bool host_reads, bool shape_reads) {
  constexpr const char* kForms[] = {"tensor", "scalar", "scalar_list", "array"};
  return json::object({
      {"name", json::quoted(port.name)},
      {"is_optional", json::of(port.option == ops::OPTIONAL)},
      {"is_list", json::of(port.option == ops::DYNAMIC)},
      {"form", json::quoted(kForms[static_cast<int>(port.form)])},
      {"types", numbers(port.types)},
      {"formats", numbers(port.formats)},
      {"host_reads_values", json::of(host_reads)},
      {"shape_reads_values", json::of(shape_reads)},
      {"kernel_decides_shape", json::of(port.kernel_decides_shape)},
  });
}

template <class T>
std::string elements(const AttributeValue& value) {
  const T* data = static_cast<const T*>(value.elements.GetData());
  if (value.type < AttributeType::kListInt) return json::of(*data);
  return json::array(value.elements.GetSize(), [&](size_t i) { return json::of(data[i]); });
}

std::string describe_value(const AttributeValue& value) {
  switch (value.type) {
    case AttributeType::kString:
      return json::quoted(static_cast<const char*>(value.elements.GetData()));
    case AttributeType::kFloat:
    case AttributeType::kListFloat:
      return elements<float>(value);
    case AttributeType::kBool:
    case AttributeType::kListBool:
      return elements<bool>(value);
    default:
      return elements<int64_t>(value);
  }
}

std::string describe_attribute(const Attribute& attribute) {
  constexpr const char* kTypes[] = {"int",   "float",   "bool",   "str",
                                    "int[]", "float[]", "bool[]", "int[][]"};
  return json::object({
      {"name", json::quoted(attribute.name)},
      {"type", json::quoted(kTypes[static_cast<int>(attribute.value.type)])},
      {"is_optional", json::of(!attribute.is_required)},
      {"default", attribute.has_default ? describe_value(attribute.value) : "null"},
  });
}

std::string describe_struct(const TilingStruct& layout) {
  const auto describe_field = [&](size_t i) {
    const TilingField& field = layout.fields[i];
    return json::object({
        {"name", json::quoted(field.name)},
        {"type", field.nested ? describe_struct(*field.nested) : json::quoted(field.type)},
        {"count", cann::text(field.count)},
    });
  };
  return json::object({
      {"name", json::quoted(layout.name)},
      {"fields", json::array(layout.fields.size(), describe_field)},
  });
}

}  // namespace

std::string describe(const Signature& signature) {
  const auto input = [&](size_t i) {
    return describe_port(signature.inputs[i], signature.reads_values_of(i),
                         signature.shape_reads_values_of(i));
  };
  const auto output = [&](size_t i) { return describe_port(signature.outputs[i], false, false); };
  const auto attribute = [&](size_t i) { return describe_attribute(signature.attributes[i]); };
  const auto chip = [&](size_t i) { return json::quoted(signature.chips[i]); };
  std::vector<std::pair<std::string, std::string>> structs;
  for (const auto& [key, layout] : signature.tiling_structs)
    structs.emplace_back(key, describe_struct(*layout));
  return json::object({
      {"type", json::quoted(signature.type)},
      {"inputs", json::array(signature.inputs.size(), input)},
      {"attributes", json::array(signature.attributes.size(), attribute)},
      {"outputs", json::array(signature.outputs.size(), output)},
      {"chips", json::array(signature.chips.size(), chip)},
      {"kernel_file", json::quoted(signature.kernel_file)},
      {"kernel_function", json::quoted(signature.kernel_function)},
      {"tiling_structs", json::object(structs)},
  });
}

}  // namespace softnpu::host
