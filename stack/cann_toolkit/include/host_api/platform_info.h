// The older way to ask about the chip, which shape functions use since they get no platform.
#pragma once

#include "platform_ascendc.h"

namespace fe {

struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
  struct {
    uint32_t ai_core_cnt = 0, vector_core_cnt = 0;
  } soc_info;
};

struct OptionalInfo {
  std::string soc_version;
};

class PlatformInfoManager {
 public:
  static PlatformInfoManager& Instance() {
    static PlatformInfoManager manager;
    return manager;
  }

  // 0 on success.
  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) const {
    const softNpuChip* chip = softNpuGetChip();
    if (chip == nullptr) return 1;
    info = {{chip->name}, {chip->cubeCores, chip->vectorCores}};
    optional = {softNpuGetSocName()};
    return 0;
  }
};

}  // namespace fe
