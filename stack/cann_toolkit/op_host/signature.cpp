#include "op_host/signature.h"

#include <strings.h>

#include <algorithm>
#include <cctype>

#include "op_host/host_call.h"

namespace softnpu::host {
namespace {

using cann::kInvalid;
using cann::require;

// DataTypeList multiplies the columns, and each is searched at each call.
constexpr size_t kMostColumns = 1 << 16;

bool is_named_after(const std::string& type, std::string folder_name) {
  folder_name.erase(std::remove(folder_name.begin(), folder_name.end(), '_'), folder_name.end());
  return strcasecmp(type.c_str(), folder_name.c_str()) == 0;
}

ops::OpDef choose_definition(const Registrations& library, const std::string& folder_name) {
  std::list<ops::OpDef> definitions;
  call_host("the OpDef", kInvalid, [&] {
    for (auto make : library.definitions) definitions.push_back(make());
    return ge::GRAPH_SUCCESS;
  });
  require(!definitions.empty(), kInvalid,
          "op_host/ defines no operator: it needs an OpDef and OP_ADD");
  std::vector<std::string> types;
  for (const ops::OpDef& definition : definitions) {
    if (definitions.size() == 1 || is_named_after(definition.declared_type, folder_name))
      return definition;
    types.push_back(definition.declared_type);
  }
  cann::fail(kInvalid, "op_host/ defines ", listed(types, " and "), ": name the folder after one");
}

const ops::OpAICoreConfig& config_for(const ops::OpDef& definition, const char* family) {
  const ops::OpAICoreConfig* found = nullptr;
  std::vector<std::string> chips;
  std::string suggestion;
  for (const auto& [chip, config] : definition.declared_core.declared_chips) {
    if (strcasecmp(chip.c_str(), family) == 0) found = &config;
    chips.push_back(chip);
    for (const Target& target : kTargets) {
      if (suggestion.empty() && strcasecmp(chip.c_str(), target.family) == 0) {
        suggestion = cann::text(". Set SOFT_NPU_SOC=", target.family, ", or add the chip");
      }
    }
  }
  require(found != nullptr, kInvalid, "the chip is ", family, ", but the OpDef has AddConfig for ",
          chips.empty() ? "none" : listed(chips, " and "), suggestion);
  return *found;
}

// What a chip's own declaration leaves out stays as the operator's has it.
std::vector<Port> merged(const std::list<ops::OpParamDef>& general,
                         const std::list<ops::OpParamDef>& special) {
  std::vector<Port> ports;
  for (const ops::OpParamDef& declaration : general) ports.push_back(declaration.declared);
  for (const ops::OpParamDef& declaration : special) {
    Port port = declaration.declared;
    const auto old = std::find_if(ports.begin(), ports.end(),
                                  [&](const Port& other) { return other.name == port.name; });
    if (old == ports.end()) {
      ports.push_back(port);
      continue;
    }
    if (port.types.empty()) port.types = old->types;
    if (port.form == ValueForm::kTensor) port.form = old->form;
    *old = port;
  }
  return ports;
}

template <class T>
bool is_uniform(const std::vector<T>& values) {
  return std::equal(values.begin() + 1, values.end(), values.begin());
}

// Gives every port the same number of types and formats, and returns that number.
size_t line_up(const std::vector<Port*>& ports) {
  size_t fixed = 1, columns = 1;
  for (const Port* port : ports) {
    require(!port->types.empty(), kInvalid, "the OpDef gives ", port->name, " no DataType");
    if (port->types_combine_freely) {
      columns *= port->types.size();
      require(columns <= kMostColumns, kInvalid, "the OpDef has over ", kMostColumns,
              " combinations of types");
    } else {
      fixed = std::max(fixed, port->types.size());
    }
  }
  columns *= fixed;
  size_t period = fixed;
  for (Port* port : ports) {
    const Port given = *port;
    require(given.types_combine_freely || given.types.size() == fixed || is_uniform(given.types),
            kInvalid, "the OpDef gives ", given.name, " ", given.types.size(),
            " types and another tensor ", fixed, ", but each needs one for each combination");
    const size_t step = given.types_combine_freely ? period : 1;
    if (given.types_combine_freely) period *= given.types.size();
    port->types.resize(columns);
    port->formats.assign(columns, ge::FORMAT_ND);
    for (size_t column = 0; column < columns; ++column) {
      port->types[column] = given.types[column / step % given.types.size()];
      if (!given.formats.empty())
        port->formats[column] = given.formats[column % fixed % given.formats.size()];
    }
  }
  return columns;
}

void make_columns(Signature& signature) {
  std::vector<Port*> leaders, followers;
  for (std::vector<Port>* side : {&signature.inputs, &signature.outputs}) {
    for (Port& port : *side) (port.follows.empty() ? leaders : followers).push_back(&port);
  }
  signature.columns = line_up(leaders);
  for (Port* port : followers) {
    const auto leader = std::find_if(leaders.begin(), leaders.end(), [&](const Port* other) {
      return other->name == port->follows;
    });
    require(leader != leaders.end(), kInvalid, port->name, " follows ", port->follows,
            ", which has no types of its own");
    port->types = (*leader)->types;
    port->formats = (*leader)->formats;
  }
}

// They may be given in the OpDef, or with IMPL_OP.
Functions functions_of(const ops::OpDef& definition, const Registrations& library) {
  const auto registered = library.functions.find(definition.declared_type);
  Functions functions = registered == library.functions.end() ? Functions() : registered->second;
  if (!functions.infer_shape) functions.infer_shape = definition.declared_functions.infer_shape;
  if (!functions.infer_type) functions.infer_type = definition.declared_functions.infer_type;
  if (!functions.tiling) functions.tiling = definition.declared_core.declared_tiling;
  return functions;
}

std::map<std::string, const TilingStruct*> tiling_structs_of(const std::string& type,
                                                             const Registrations& library) {
  std::map<std::string, const TilingStruct*> structs;
  for (const auto& [user, layout] : library.tiling_structs) {
    if (user == type) structs[""] = layout;
    if (user.rfind(type + "_", 0) == 0) structs[user.substr(type.size() + 1)] = layout;
  }
  return structs;
}

bool contains(const std::vector<int32_t>& indices, size_t index) {
  return std::find(indices.begin(), indices.end(), static_cast<int32_t>(index)) != indices.end();
}

}  // namespace

int Signature::input_behind(size_t output) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].name == outputs[output].name) return static_cast<int>(i);
  }
  return -1;
}

bool Signature::reads_values_of(size_t input) const {
  return inputs[input].form == ValueForm::kArray || shape_reads_values_of(input) ||
         contains(functions.read_by_tiling, input);
}

bool Signature::shape_reads_values_of(size_t input) const {
  return contains(functions.read_by_shape, input);
}

Signature signature_of(const Registrations& library, const std::string& folder_name,
                       const char* family) {
  const ops::OpDef definition = choose_definition(library, folder_name);
  const ops::OpAICoreConfig config =
      family ? config_for(definition, family) : ops::OpAICoreConfig();
  Signature signature;
  signature.type = definition.declared_type;
  signature.inputs = merged(definition.declared_inputs, config.declared_inputs);
  signature.outputs = merged(definition.declared_outputs, config.declared_outputs);
  for (const ops::OpAttrDef& attribute : definition.declared_attributes) {
    signature.attributes.push_back(attribute.declared);
  }
  for (const auto& configured : definition.declared_core.declared_chips)
    signature.chips.push_back(configured.first);
  signature.functions = functions_of(definition, library);
  signature.kernel_file = config.kernel_file;
  signature.kernel_function = config.kernel_function;
  signature.tiling_structs = tiling_structs_of(signature.type, library);
  make_columns(signature);
  return signature;
}

std::string listed(const std::vector<std::string>& items, const char* last) {
  std::string result;
  for (size_t i = 0; i < items.size(); ++i) {
    result += cann::text(i == 0 ? "" : i + 1 == items.size() ? last : ", ", items[i]);
  }
  return result;
}

}  // namespace softnpu::host
