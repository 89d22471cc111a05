// The environment variables that describe the devices.
#include <strings.h>
#include <unistd.h>

#include <cctype>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>

#include "common/status.h"
#include "runtime/core/state.h"
#include "soft_npu/checks.h"
#include "soft_npu/hardware.h"
#include "soft_npu/memory.h"

namespace cann::runtime {
namespace {

constexpr char kBlanks[] = " \t\r\n";

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

// As on a card, the list ends at the first id that is malformed or out of range. If the ids before
// that do not ascend, no device is visible.
int32_t count_visible(const char* list, long installed) {
  int32_t count = 0;
  long previous = -1;
  while (std::isdigit(static_cast<unsigned char>(*list))) {
    char* end;
    const long id = std::strtol(list, &end, 10);
    if (id >= installed) break;
    if (id <= previous) return 0;
    previous = id;
    ++count;
    if (*end != ',') break;
    list = end + 1;
  }
  return count;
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

// A host program may have set a locale whose decimal point is a comma.
double bytes_in(const char* size) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  char* unit;
  const double number = strtod_l(size, &unit, plain);
  return number * bytes_in_unit(unit + std::strspn(unit, kBlanks));
}

std::atomic<bool>& checks() {
  static std::atomic<bool> are_on = [] {
    const char* value = setting("SOFT_NPU_CHECKS");
    return value == nullptr || std::strcmp(value, "0") != 0;
  }();
  return are_on;
}

}  // namespace

std::optional<int32_t> device_count() {
  if (softNpuGetChip() == nullptr) return std::nullopt;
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

}  // namespace cann::runtime

uint64_t softNpuGetDeviceCapacity() {
  const char* value = cann::runtime::setting("SOFT_NPU_MEMORY_LIMIT");
  std::string size = value != nullptr ? value : "";
  size.erase(size.find_last_not_of(cann::runtime::kBlanks) + 1);
  if (size.empty()) {
    static const uint64_t host = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return host;
  }
  const double bytes = cann::runtime::bytes_in(size.c_str());
  if (bytes >= 1 && bytes < 0x1p62) return static_cast<uint64_t>(bytes);
  softNpuSetError(
      cann::text("SOFT_NPU_MEMORY_LIMIT is '", size, "', but must be a size such as 2GiB").c_str());
  return 0;
}

bool softNpuIsStrict() {
  const char* value = cann::runtime::setting("SOFT_NPU_STRICT");
  return value != nullptr && std::strcmp(value, "1") == 0;
}

bool softNpuChecksAreOn() { return cann::runtime::checks().load(std::memory_order_relaxed); }

void softNpuSetChecks(bool on) { cann::runtime::checks() = on; }
