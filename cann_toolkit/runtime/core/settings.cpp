// The environment variables that describe the devices.
#include <strings.h>

#include <bitset>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "common/status.h"
#include "runtime/core/state.h"

namespace cann::runtime {
namespace {

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

// As on a card, the list ends at the first id that is malformed, repeated or out of range.
int32_t count_visible(const char* list, long installed) {
  std::bitset<kMaxDevices> seen;
  while (std::isdigit(static_cast<unsigned char>(*list))) {
    char* end;
    const long id = std::strtol(list, &end, 10);
    if (id >= installed || seen[id]) break;
    seen[id] = true;
    if (*end != ',') break;
    list = end + 1;
  }
  return static_cast<int32_t>(seen.count());
}

// 0 for a unit that is not known.
double bytes_in_unit(const char* unit) {
  if (*unit == '\0' || strcasecmp(unit, "B") == 0) return 1;
  const char* const prefixes = "KMGT";
  const char* prefix = std::strchr(prefixes, std::toupper(static_cast<unsigned char>(*unit)));
  if (prefix == nullptr) return 0;
  const double power = static_cast<double>(prefix - prefixes + 1);
  if (strcasecmp(unit + 1, "B") == 0) return std::pow(1000, power);
  const bool binary = unit[1] == '\0' || strcasecmp(unit + 1, "iB") == 0;
  return binary ? std::pow(1024, power) : 0;
}

}  // namespace

std::optional<int32_t> device_count() {
  long installed = 8;
  if (const char* value = setting("SOFT_NPU_DEVICE_COUNT")) {
    char* end;
    installed = std::strtol(value, &end, 10);
    if (*end != '\0' || installed < 0 || installed > kMaxDevices) {
      report(0, "SOFT_NPU_DEVICE_COUNT", "'", value, "' is not a number from 0 to ", kMaxDevices);
      return std::nullopt;
    }
  }
  const char* visible = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  return visible != nullptr ? count_visible(visible, installed) : installed;
}

std::optional<uint64_t> memory_limit() {
  const char* value = setting("SOFT_NPU_MEMORY_LIMIT");
  if (value == nullptr) return UINT64_MAX;
  char* unit;
  const double number = std::strtod(value, &unit);
  while (*unit == ' ') ++unit;
  const double bytes = number * bytes_in_unit(unit);
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<uint64_t>(bytes);
  report(0, "SOFT_NPU_MEMORY_LIMIT", "'", value, "' is not a size such as 2GiB");
  return std::nullopt;
}

}  // namespace cann::runtime

const char* softNpuGetSocName() {
  const char* value = cann::runtime::setting("SOFT_NPU_SOC");
  return value != nullptr ? value : "Ascend950PR";
}

bool softNpuIsStrict() {
  const char* value = cann::runtime::setting("SOFT_NPU_STRICT");
  return value != nullptr && std::strcmp(value, "1") == 0;
}
