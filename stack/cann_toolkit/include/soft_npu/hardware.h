// The CPU that the software NPU runs on, and the chip that it stands for. All is in
// libsoft_npu_core.so.
#ifndef SOFT_NPU_HARDWARE_H_
#define SOFT_NPU_HARDWARE_H_

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

// What the CPU has, whichever instruction set was chosen. All are false off x86-64.
typedef struct {
  bool isAmd;
  bool avx2;    // With FMA and F16C.
  bool avx512;  // F, BW, DQ and VL.
  bool avxVnni;
  bool avx512Vnni;
  bool avx512Bf16;
  bool amxBf16;
} softNpuCpuFeatures;

ACL_FUNC_VISIBILITY const softNpuCpuFeatures* softNpuGetCpuFeatures(void);

typedef enum {
  SOFT_NPU_BEFORE_A2 = 1,
  SOFT_NPU_A2 = 2,
  SOFT_NPU_A3 = 3,
  SOFT_NPU_A5 = 5,
} softNpuGeneration;

// A family of chips. A figure that is not known is 0.
typedef struct {
  const char* name;
  softNpuGeneration generation;
  // Those of the family's largest chip. Before A2 each core is of both kinds.
  uint32_t vectorCores, cubeCores;
  // The buffers of one core.
  uint32_t unifiedKiB, l1KiB, l0aKiB, l0bKiB, l0cKiB;
  uint32_t l2MiB;  // The cache that all cores share.
} softNpuChip;

// The family of the chip with this name. It is null if there is no such chip. The error message
// then blames `setting`, where the name came from, and suggests the nearest name.
ACL_FUNC_VISIBILITY const softNpuChip* softNpuFindChip(const char* name, const char* setting);

// The same, for the chip that SOFT_NPU_SOC names now.
ACL_FUNC_VISIBILITY const softNpuChip* softNpuGetChip(void);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_HARDWARE_H_
