// What one host library announced as it loaded.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host_api/definition.h"
#include "host_api/tiling_data.h"

namespace softnpu::host {

struct Registrations {
  std::vector<ops::OpDef (*)()> definitions;
  std::map<std::string, Functions> functions;  // By operator type.
  std::map<std::string, const TilingStruct*> tiling_structs;
};

// Loads the library, once. It is never unloaded.
const Registrations& load_host_library(const char* path);

}  // namespace softnpu::host
