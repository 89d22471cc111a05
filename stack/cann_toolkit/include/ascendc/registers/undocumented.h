// What kernels for Ascend 950 use beyond the manual.
#pragma once

#include "masks.h"

namespace softnpu {
struct NeverPassed;
}  // namespace softnpu

namespace AscendC {

// Kernels write LoadAlign<T>(...) where only the arguments' namespace has the name. Before C++20,
// g++ parses that as a call only if some template of the name is in sight.
#define SOFT_NPU_IN_SIGHT(Name) \
  template <class>              \
  void Name(softnpu::NeverPassed&);
SOFT_NPU_IN_SIGHT(LoadAlign)
SOFT_NPU_IN_SIGHT(LoadUnAlign)
SOFT_NPU_IN_SIGHT(Move)
SOFT_NPU_IN_SIGHT(Pack)
SOFT_NPU_IN_SIGHT(Reduce)
SOFT_NPU_IN_SIGHT(StoreAlign)
SOFT_NPU_IN_SIGHT(StoreUnAlign)
SOFT_NPU_IN_SIGHT(UnPack)
#undef SOFT_NPU_IN_SIGHT

}  // namespace AscendC

// The few raw intrinsics that stand among calls on registers.
using vector_bool = AscendC::Reg::MaskReg;
enum post_update_t { POST_UPDATE };
inline vector_bool plt_b8(uint32_t& left, post_update_t) {
  return AscendC::Reg::UpdateMask<uint8_t>(left);
}
inline vector_bool plt_b16(uint32_t& left, post_update_t) {
  return AscendC::Reg::UpdateMask<uint16_t>(left);
}
inline vector_bool plt_b32(uint32_t& left, post_update_t) {
  return AscendC::Reg::UpdateMask<uint32_t>(left);
}
enum pattern_t { PAT_ALL };
inline vector_bool pset_b8(pattern_t) { return AscendC::Reg::CreateMask<uint8_t>(); }

enum mem_bar_t { VV_ALL, VST_VLD, VLD_VST, VST_VST, VS_ALL, VST_LD, SV_ALL, ST_VLD };
inline void mem_bar(mem_bar_t) {}
