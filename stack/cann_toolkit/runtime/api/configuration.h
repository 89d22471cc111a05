// The JSON file that aclInit takes.
#pragma once

#include "acl/acl_base.h"

namespace cann::runtime {

struct Configuration {
  int32_t default_device = -1;
};

// A file with nothing in it is accepted, as on a card.
aclError read_configuration(const char* path, Configuration& configuration);

}  // namespace cann::runtime
