// An OpDef as it stands on one family of chips, with its functions.
#pragma once

#include "op_host/registrations.h"

namespace softnpu::host {

struct Signature {
  // The input that an output of the same name overwrites, or -1.
  int input_behind(size_t output) const;
  // Whether the host code is given the input's values.
  bool reads_values_of(size_t input) const;
  bool shape_reads_values_of(size_t input) const;

  std::string type;
  // Each has `columns` types and formats.
  std::vector<Port> inputs, outputs;
  size_t columns = 0;
  std::vector<Attribute> attributes;
  Functions functions;
  std::vector<std::string> chips;  // As AddConfig names them.
  std::string kernel_file, kernel_function;
  // By tiling key, in decimal. The default has an empty one.
  std::map<std::string, const TilingStruct*> tiling_structs;
};

// A null `family` applies no chip's configuration.
Signature signature_of(const Registrations& library, const std::string& folder_name,
                       const char* family);

// The JSON of softNpuDescribeOperator.
std::string describe(const Signature& signature);

// "a, b or c", with `last` as " or ".
std::string listed(const std::vector<std::string>& items, const char* last);

}  // namespace softnpu::host
