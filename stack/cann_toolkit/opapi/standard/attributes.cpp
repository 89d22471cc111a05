#include "opapi/standard/attributes.h"

#include <cstring>

#include "common/numbers.h"

namespace cann::standard {
namespace {

enum Tag : uint8_t {
  kFloat64 = 0xCB,
  kInt64 = 0xD3,
  kText16 = 0xDA,
  kArray16 = 0xDC,
  kMap16 = 0xDE
};

std::string tagged(Tag tag, uint64_t number, int bytes) {
  std::string result(1, static_cast<char>(tag));
  while (bytes-- > 0) result += static_cast<char>(number >> 8 * bytes);
  return result;
}

}  // namespace

Attribute::Attribute(int64_t value) : bytes(tagged(kInt64, value, 8)) {}

Attribute::Attribute(double value) : bytes(tagged(kFloat64, bit_cast<uint64_t>(value), 8)) {}

Attribute::Attribute(const char* value) : bytes(tagged(kText16, std::strlen(value), 2) + value) {}

Attribute::Attribute(const Shape& values)
    : Attribute(list(std::vector<Attribute>(values.begin(), values.end()))) {}

Attribute Attribute::list(const std::vector<Attribute>& items) {
  Attribute result(0);
  result.bytes = tagged(kArray16, items.size(), 2);
  for (const Attribute& item : items) result.bytes += item.bytes;
  return result;
}

std::string encoded(Attributes attributes) {
  std::string bytes = tagged(kMap16, attributes.size(), 2);
  for (const auto& [name, value] : attributes) bytes += Attribute(name).bytes + value.bytes;
  return bytes;
}

}  // namespace cann::standard
