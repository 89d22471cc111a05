// The chip, as a tiling asks about it. A program may include this beside its kernel, so it brings
// in nothing of `ge`, and needs no library but the runtime.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "soft_npu/hardware.h"
#include "soft_npu/host.h"

// The values are those of __NPU_ARCH__.
enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF,
};

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_55,
  ASCEND910_93,
  ASCEND310,
  KIRINX90,
  KIRIN9030,
  RESERVED_VERSION = 99999,
};

}  // namespace platform_ascendc

namespace softnpu::host {

// What Ascend C calls a family of soft_npu/hardware.h.
struct Target {
  const char* family;
  platform_ascendc::SocVersion version;
  NpuArch arch;
};

inline constexpr Target kTargets[] = {
    {"Ascend950", platform_ascendc::SocVersion::ASCEND950, NpuArch::DAV_3510},
    {"Ascend910B", platform_ascendc::SocVersion::ASCEND910B, NpuArch::DAV_2201},
    // CANN's tilings do not tell this family from the last.
    {"Ascend910_93", platform_ascendc::SocVersion::ASCEND910B, NpuArch::DAV_2201},
    {"Ascend310P", platform_ascendc::SocVersion::ASCEND310P, NpuArch::DAV_2002},
    {"Ascend310B", platform_ascendc::SocVersion::ASCEND310B, NpuArch::DAV_3002},
    {"Ascend910", platform_ascendc::SocVersion::ASCEND910, NpuArch::DAV_1001},
};

inline Target target_of(const softNpuChip& chip) {
  for (const Target& target : kTargets) {
    if (std::strcmp(target.family, chip.name) == 0) return target;
  }
  return {chip.name, platform_ascendc::SocVersion::RESERVED_VERSION, NpuArch::DAV_RESV};
}

}  // namespace softnpu::host

namespace fe {

using LocalMemType = platform_ascendc::CoreMemType;

class PlatFormInfos {
 public:
  explicit PlatFormInfos(const softNpuChip& chip = {}) : chip_(chip) {}

  const softNpuChip& chip() const { return chip_; }
  uint32_t GetCoreNum() const { return chip_.vectorCores; }
  uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? chip_.vectorCores : chip_.cubeCores;
  }

  // In bytes, or 0 if the size is not known.
  void GetLocalMemSize(LocalMemType type, uint64_t& size) const {
    const uint32_t kib_of_type[] = {chip_.l0aKiB,    chip_.l0bKiB, chip_.l0cKiB, chip_.l1KiB, 0,
                                    chip_.unifiedKiB};
    size = type <= LocalMemType::UB ? uint64_t{kib_of_type[static_cast<int>(type)]} << 10 : 0;
  }

  // An entry of CANN's description of the chip. False if it is not one that is known here.
  bool GetPlatformRes(const std::string& section, const std::string& key,
                      std::string& value) const {
    const std::string entries[][2] = {
        {"version.Short_SoC_version", chip_.name},
        {"SoCInfo.ai_core_cnt", std::to_string(chip_.cubeCores)},
        {"SoCInfo.cube_core_cnt", std::to_string(chip_.cubeCores)},
        {"SoCInfo.vector_core_cnt", std::to_string(chip_.vectorCores)},
        {"AICoreSpec.ub_size", std::to_string(chip_.unifiedKiB << 10)},
        {"AICoreSpec.ubblock_size", "32"},
    };
    for (const auto& [name, entry] : entries) {
      if (name != section + "." + key) continue;
      value = entry;
      return true;
    }
    return false;
  }
  bool GetPlatformResWithLock(const std::string& section, const std::string& key,
                              std::string& value) const {
    return GetPlatformRes(section, key, value);
  }

 private:
  softNpuChip chip_;
};

}  // namespace fe

namespace platform_ascendc {

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* info)
      : info_(info ? *info : fe::PlatFormInfos()) {}

  uint32_t GetCoreNum() const { return info_.GetCoreNum(); }
  uint32_t GetCoreNumAiv() const { return info_.chip().vectorCores; }
  uint32_t GetCoreNumAic() const { return info_.chip().cubeCores; }
  uint32_t GetCoreNumVector() const { return 0; }  // The 310P's separate vector cores.
  void GetCoreMemSize(CoreMemType type, uint64_t& size) const {
    info_.GetLocalMemSize(type, size);
    // CANN keeps a little for the messages between cube and vector cores. Kernels that fill the
    // buffer rely on that slack.
    const bool is_shared = type == CoreMemType::UB || type == CoreMemType::L1;
    if (is_shared && GetSocVersion() == SocVersion::ASCEND910B) size -= 256;
  }
  uint32_t GetVecRegLen() const { return 256; }
  SocVersion GetSocVersion() const { return softnpu::host::target_of(info_.chip()).version; }
  NpuArch GetCurNpuArch() const { return softnpu::host::target_of(info_.chip()).arch; }

  // The system workspace, which comes before the operator's own.
  uint32_t GetLibApiWorkSpaceSize() const {
    return (GetCurNpuArch() <= NpuArch::DAV_2002 ? 2 : 16) << 20;
  }

  // The blocks that give each of `slices` a vector core, when a block has several.
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) return slices;
    const uint32_t in_a_block = vector_cores / cube_cores;
    return (slices + in_a_block - 1) / in_a_block;
  }

 private:
  fe::PlatFormInfos info_;
};

class PlatformAscendCManager {
 public:
  // Of the named chip, or else of this program's. Null if there is no such chip.
  static PlatformAscendC* GetInstance(const char* name = nullptr) {
    const softNpuChip* chip = name ? softNpuFindChip(name, "the chip's name") : own_chip();
    if (chip == nullptr) return nullptr;
    const fe::PlatFormInfos info(*chip);
    static PlatformAscendC platform(&info);
    return &platform;
  }

 private:
  // A kernel has the buffers of the architecture that it was built for, whatever SOFT_NPU_SOC says.
  static const softNpuChip* own_chip() {
    const softNpuChip* chip = softNpuGetChip();
#ifdef __NPU_ARCH__
    constexpr auto kArch = static_cast<NpuArch>(__NPU_ARCH__);
    if (chip == nullptr || softnpu::host::target_of(*chip).arch == kArch) return chip;
    for (const softnpu::host::Target& target : softnpu::host::kTargets) {
      if (target.arch == kArch) return softNpuFindChip(target.family, "--npu-arch");
    }
#endif
    return chip;
  }
};

}  // namespace platform_ascendc
