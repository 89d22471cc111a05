// The attributes of a general operator, in the MessagePack that ops::Document reads.
#pragma once

#include <string>
#include <utility>

#include "opapi/standard/types.h"

namespace cann::standard {

struct Attribute {
  Attribute(int64_t value);
  Attribute(int value) : Attribute(int64_t{value}) {}
  Attribute(double value);
  Attribute(const char* value);
  Attribute(const Shape& values);
  static Attribute list(const std::vector<Attribute>& items);

  std::string bytes;
};

using Attributes = std::initializer_list<std::pair<const char*, Attribute>>;
std::string encoded(Attributes attributes);

}  // namespace cann::standard
