// Numbers whose type is known only at run time. A long double holds any of them exactly.
#pragma once

#include <vector>

#include "host_api/attributes.h"

namespace softnpu::host {

// Each fails, naming the argument, for a type that is not an integer or a float of 16 bits or more.
long double read_number(const void* address, ge::DataType type, const std::string& name);
// The bytes of the numbers in that type. It also fails for one that an integer type cannot hold.
gert::ContinuousVector write_numbers(const std::vector<long double>& numbers, ge::DataType type,
                                     const std::string& name);

}  // namespace softnpu::host
