// The chips that SOFT_NPU_SOC and atc's --soc_version may name.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "common/status.h"
#include "soft_npu/hardware.h"

namespace {

constexpr char kDefaultChip[] = "Ascend950PR_9599";

struct Family {
  softNpuChip chip;
  // What may follow the family's name in a chip's, each with a space after it. The bare name is
  // taken too.
  const char* endings;
};

// The figures are vector and cube cores; then the unified buffer, L1, L0A, L0B and L0C in KiB;
// and L2 in MiB.
constexpr Family kFamilies[] = {
    {{"Ascend950", SOFT_NPU_A5, 64, 32, 248, 512, 64, 64, 256, 128},
     "PR PR_9599 PR_950z PR_9579 PR_957b PR_957bx PR_957c PR_957d PR_9589 PR_958a PR_958b PR_958d "
     "DT DT_950x DT_950y DT_9571 DT_9572 DT_9573 DT_9574 DT_9575 DT_9576 DT_9577 DT_9578 DT_9581 "
     "DT_9581x DT_9582 DT_9582x DT_9583 DT_9584 DT_9585 DT_9586 DT_9587 DT_9588 DT_9591 DT_9592 "
     "DT_9595 DT_9596 DT_95A1 DT_95A2 "},
    {{"Ascend910_93", SOFT_NPU_A3, 48, 24, 192, 512, 64, 64, 128, 192}, "91 92 81 82 72 62 63 "},
    {{"Ascend910B", SOFT_NPU_A2, 48, 24, 192, 512, 64, 64, 128, 192}, "1 2 2C 3 4 4-1 "},
    {{"Ascend910", SOFT_NPU_BEFORE_A2, 32, 32, 256, 1024, 64, 64, 256, 32},
     "A ProA ProB PremiumA "},
    {{"Ascend310P", SOFT_NPU_BEFORE_A2, 8, 8, 256, 1024, 64, 64, 256, 16},
     "1 2 3 4 5 7 3Vir01 3Vir02 3Vir04 3Vir08 "},
    {{"Ascend310B", SOFT_NPU_BEFORE_A2, 1, 1, 248, 1024, 64, 64, 128, 4}, "1 2 3 4 "},
    {{"Ascend310", SOFT_NPU_BEFORE_A2, 0, 0, 0, 0, 0, 0, 0, 0}, ""},
    {{"Ascend610", SOFT_NPU_BEFORE_A2, 0, 0, 0, 0, 0, 0, 0, 0}, "Lite "},
    {{"Kirin9030", SOFT_NPU_BEFORE_A2, 0, 0, 0, 0, 0, 0, 0, 0}, ""},
    {{"KirinX90", SOFT_NPU_BEFORE_A2, 0, 0, 0, 0, 0, 0, 0, 0}, ""},
};

const char* wanted_name() {
  const char* value = std::getenv("SOFT_NPU_SOC");
  return value != nullptr && *value != '\0' ? value : kDefaultChip;
}

std::vector<std::string> names_in(const Family& family) {
  std::vector<std::string> names;
  const char* ending = family.endings;
  while (const char* end = std::strchr(ending, ' ')) {
    names.push_back(family.chip.name + std::string(ending, end));
    ending = end + 1;
  }
  names.push_back(family.chip.name);
  return names;
}

// How many letters must be added, dropped or replaced to turn one into the other, ignoring case.
size_t edit_distance(const std::string& from, const std::string& to) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) != lower(to[j - 1]));
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

const softNpuChip* softNpuFindChip(const char* name, const char* setting) {
  const std::string wanted = name != nullptr ? name : "";
  std::string nearest;
  size_t least_distance = SIZE_MAX;
  for (const Family& family : kFamilies) {
    for (const std::string& known : names_in(family)) {
      if (known == wanted) return &family.chip;
      const size_t distance = edit_distance(wanted, known);
      if (distance >= least_distance) continue;
      least_distance = distance;
      nearest = known;
    }
  }
  softNpuSetError(
      cann::text(setting, " is '", wanted, "', but must name a chip. The nearest is ", nearest)
          .c_str());
  return nullptr;
}

const softNpuChip* softNpuGetChip() {
  // Operators ask at each call, so the table is searched only when the setting changes.
  thread_local char known_name[32] = "";
  thread_local const softNpuChip* known = nullptr;
  const char* name = wanted_name();
  if (std::strcmp(name, known_name) == 0) return known;
  const softNpuChip* chip = softNpuFindChip(name, "SOFT_NPU_SOC");
  if (chip == nullptr) return nullptr;
  std::snprintf(known_name, sizeof known_name, "%s", name);
  return known = chip;
}

const char* softNpuGetSocName() { return softNpuGetChip() != nullptr ? wanted_name() : nullptr; }
