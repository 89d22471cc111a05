// Writes the JSON that Python reads. Each function gives the text of one value.
#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "common/text.h"

namespace softnpu::host::json {

inline std::string of(bool value) { return value ? "true" : "false"; }
inline std::string of(int64_t value) { return cann::text(value); }

inline std::string of(float value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  char digits[32];
  // The fewest digits that give the value back, so that 0.1f is shown as 0.1.
  for (int precision = 0; precision < 9; ++precision) {
    std::snprintf(digits, sizeof digits, "%.*e", precision, value);
    if (std::strtof(digits, nullptr) == value) break;
  }
  return digits;
}

inline std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const unsigned char letter : text) {
    char escape[8];
    std::snprintf(escape, sizeof escape,
                  letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c", letter);
    result += escape;
  }
  return result + '"';
}

// `item(i)` gives each element.
template <class F>
std::string array(size_t count, F item) {
  std::string result = "[";
  for (size_t i = 0; i < count; ++i) result += (i > 0 ? "," : "") + item(i);
  return result + ']';
}

inline std::string object(const std::vector<std::pair<std::string, std::string>>& members) {
  std::string result = "{";
  for (const auto& [name, value] : members) {
    result += (result.size() > 1 ? "," : "") + quoted(name) + ':' + value;
  }
  return result + '}';
}

}  // namespace softnpu::host::json
