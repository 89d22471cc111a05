// Loading and storing registers. R is a register's type. Most calls have an older name too.
#pragma once

#include <utility>

#include "distributions.h"
#include "masks.h"

namespace softnpu {

template <class T>
T* at_offset(T* address, AscendC::Reg::AddrReg offset) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + offset.bytes);
}

// The address of an access with a step, which comes after it or else is its offset.
template <AscendC::Reg::PostLiteral kMode, class T>
T* stepped(T*& address, int64_t bytes) {
  T* const moved = at_offset(address, {bytes});
  return kMode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE ? std::exchange(address, moved)
                                                              : moved;
}

template <AscendC::Reg::MaskDist kDist>
AscendC::Reg::MaskReg load_mask(const Caller& caller, const void* from) {
  using AscendC::Reg::MaskDist;
  constexpr int kBytes = kDist == MaskDist::DIST_US ? 16 : kDist == MaskDist::DIST_DS ? 64 : 32;
  AscendC::Reg::RegTensor<uint8_t> bits;
  load_register(caller, view(bits), {}, from, {Distribution::kOne, kBytes}, true);
  return mask_of([&](int bit) {
    const int place = bit * kBytes / 32;
    return bits.reg[0].bytes[place / 8] >> place % 8 & 1;
  });
}

// Stores one bit of each `step`.
inline void store_mask(const Caller& caller, void* to, const Predicate& mask, int step) {
  AscendC::Reg::RegTensor<uint8_t> bits;
  for (int i = 0; i < kRepeatBytes / step; ++i) bits.reg[0].bytes[i / 8] |= mask[i * step] << i % 8;
  store_first_bytes(caller, to, view(bits), kBlockBytes / step);
}

}  // namespace softnpu

namespace AscendC::Reg {

template <class T>
AddrReg CreateAddrReg(uint32_t i0, uint32_t stride0, uint32_t i1 = 0, uint32_t stride1 = 0,
                      uint32_t i2 = 0, uint32_t stride2 = 0, uint32_t i3 = 0,
                      uint32_t stride3 = 0) {
  const int32_t elements = i0 * stride0 + i1 * stride1 + i2 * stride2 + i3 * stride3;
  return {elements * static_cast<int64_t>(sizeof(T))};
}

#define SOFT_NPU_IF_REGISTER class R, class = softnpu::IfRegister<R>

#define SOFT_NPU_LOADS(Name)                                                                       \
  template <class T, LoadDist kDist = LoadDist::DIST_NORM, SOFT_NPU_IF_REGISTER>                   \
  void Name(R& dst, const T* src, AddrReg offset = {}, SOFT_NPU_SITE) {                            \
    using namespace softnpu;                                                                       \
    load_register({#Name, site}, view(dst), {}, at_offset(src, offset), distribution_of<T>(kDist), \
                  true);                                                                           \
  }                                                                                                \
  template <class T, PostLiteral kPost, LoadDist kDist = LoadDist::DIST_NORM,                      \
            SOFT_NPU_IF_REGISTER>                                                                  \
  void Name(R& dst, T*& src, int32_t step, SOFT_NPU_SITE) {                                        \
    Name<T, kDist>(dst, softnpu::stepped<kPost>(src, step * int64_t{sizeof(T)}), {}, site);        \
  }                                                                                                \
  template <class T, LoadDist kDist, SOFT_NPU_IF_REGISTER>                                         \
  void Name(R& even, R& odd, const T* src, AddrReg offset = {}, SOFT_NPU_SITE) {                   \
    using namespace softnpu;                                                                       \
    load_register({#Name, site}, view(even), view(odd), at_offset(src, offset),                    \
                  distribution_of<T>(kDist), true);                                                \
  }                                                                                                \
  template <class T, PostLiteral kPost, LoadDist kDist, SOFT_NPU_IF_REGISTER>                      \
  void Name(R& even, R& odd, T*& src, int32_t step, SOFT_NPU_SITE) {                               \
    Name<T, kDist>(even, odd, softnpu::stepped<kPost>(src, step * int64_t{sizeof(T)}), {}, site);  \
  }                                                                                                \
  template <class T, DataCopyMode kBlocks, SOFT_NPU_IF_REGISTER>                                   \
  void Name(R& dst, const T* src, uint32_t stride, const MaskReg& mask, SOFT_NPU_SITE) {           \
    softnpu::load_blocks({#Name, site}, softnpu::view(dst), src, stride, mask);                    \
  }                                                                                                \
  template <class T, DataCopyMode kBlocks, PostLiteral kPost, SOFT_NPU_IF_REGISTER>                \
  void Name(R& dst, T*& src, uint32_t stride, uint32_t step, const MaskReg& mask, SOFT_NPU_SITE) { \
    Name<T, kBlocks>(dst, softnpu::stepped<kPost>(src, step * 32), stride, mask, site);            \
  }                                                                                                \
  template <class T, MaskDist kDist = MaskDist::DIST_NORM>                                         \
  void Name(MaskReg& dst, const T* src, AddrReg offset = {}, SOFT_NPU_SITE) {                      \
    dst = softnpu::load_mask<kDist>({#Name, site}, softnpu::at_offset(src, offset));               \
  }                                                                                                \
  template <class T, PostLiteral kPost, MaskDist kDist = MaskDist::DIST_NORM>                      \
  void Name(MaskReg& dst, T*& src, int32_t bytes, SOFT_NPU_SITE) {                                 \
    Name<T, kDist>(dst, softnpu::stepped<kPost>(src, bytes), {}, site);                            \
  }
SOFT_NPU_LOADS(LoadAlign)
SOFT_NPU_LOADS(DataCopy)
#undef SOFT_NPU_LOADS

#define SOFT_NPU_STORES(Name)                                                                   \
  template <class T, StoreDist kDist = StoreDist::DIST_NORM, SOFT_NPU_IF_REGISTER>              \
  void Name(T* dst, const R& src, const MaskReg& mask, SOFT_NPU_SITE) {                         \
    using namespace softnpu;                                                                    \
    store_register({#Name, site}, dst, view(src), {}, distribution_of<T>(kDist), mask);         \
  }                                                                                             \
  template <class T, StoreDist kDist = StoreDist::DIST_NORM, SOFT_NPU_IF_REGISTER>              \
  void Name(T* dst, const R& src, AddrReg offset, const MaskReg& mask, SOFT_NPU_SITE) {         \
    Name<T, kDist>(softnpu::at_offset(dst, offset), src, mask, site);                           \
  }                                                                                             \
  template <class T, PostLiteral kPost, StoreDist kDist = StoreDist::DIST_NORM,                 \
            SOFT_NPU_IF_REGISTER>                                                               \
  void Name(T*& dst, const R& src, int32_t step, const MaskReg& mask, SOFT_NPU_SITE) {          \
    Name<T, kDist>(softnpu::stepped<kPost>(dst, step * int64_t{sizeof(T)}), src, mask, site);   \
  }                                                                                             \
  template <class T, StoreDist kDist, SOFT_NPU_IF_REGISTER>                                     \
  void Name(T* dst, const R& even, const R& odd, const MaskReg& mask, SOFT_NPU_SITE) {          \
    using namespace softnpu;                                                                    \
    store_register({#Name, site}, dst, view(even), view(odd), distribution_of<T>(kDist), mask); \
  }                                                                                             \
  template <class T, StoreDist kDist, SOFT_NPU_IF_REGISTER>                                     \
  void Name(T* dst, const R& even, const R& odd, AddrReg offset, const MaskReg& mask,           \
            SOFT_NPU_SITE) {                                                                    \
    Name<T, kDist>(softnpu::at_offset(dst, offset), even, odd, mask, site);                     \
  }                                                                                             \
  template <class T, DataCopyMode kBlocks, SOFT_NPU_IF_REGISTER>                                \
  void Name(T* dst, const R& src, uint32_t stride, const MaskReg& mask, SOFT_NPU_SITE) {        \
    softnpu::store_blocks({#Name, site}, dst, softnpu::view(src), stride, mask);                \
  }                                                                                             \
  template <class T, DataCopyMode kBlocks, PostLiteral kPost, SOFT_NPU_IF_REGISTER>             \
  void Name(T*& dst, const R& src, uint32_t stride, uint32_t step, const MaskReg& mask,         \
            SOFT_NPU_SITE) {                                                                    \
    Name<T, kBlocks>(softnpu::stepped<kPost>(dst, step * 32), src, stride, mask, site);         \
  }                                                                                             \
  template <class T, MaskDist kDist = MaskDist::DIST_NORM>                                      \
  void Name(T* dst, const MaskReg& src, AddrReg offset = {}, SOFT_NPU_SITE) {                   \
    softnpu::store_mask({#Name, site}, softnpu::at_offset(dst, offset), src,                    \
                        kDist == MaskDist::DIST_PACK ? 2 : 1);                                  \
  }                                                                                             \
  template <class T, PostLiteral kPost, MaskDist kDist = MaskDist::DIST_NORM>                   \
  void Name(T*& dst, const MaskReg& src, int32_t bytes, SOFT_NPU_SITE) {                        \
    Name<T, kDist>(softnpu::stepped<kPost>(dst, bytes), src, {}, site);                         \
  }
SOFT_NPU_STORES(StoreAlign)
SOFT_NPU_STORES(DataCopy)
#undef SOFT_NPU_STORES

template <class T, SOFT_NPU_IF_REGISTER>
void Load(R& dst, const T* src, SOFT_NPU_SITE) {
  using namespace softnpu;
  load_register({"LoadUnAlign", site}, view(dst), {}, src, {Distribution::kDense, sizeof(T)},
                false);
}
template <class T, SOFT_NPU_IF_REGISTER>
void Store(T* dst, const R& src, uint32_t count = sizeof(R) / sizeof(T), SOFT_NPU_SITE) {
  softnpu::store_first_bytes({"StoreUnAlign", site}, dst, softnpu::view(src), count * sizeof(T));
}

#define SOFT_NPU_POST PostLiteral kPost = PostLiteral::POST_MODE_UPDATE

#define SOFT_NPU_UNALIGNED(LoadPre, LoadName, StoreName, StorePost)                   \
  template <class T>                                                                  \
  void LoadPre(UnalignReg&, const T*, AddrReg = {}) {}                                \
  template <class T, SOFT_NPU_IF_REGISTER>                                            \
  void LoadName(R& dst, UnalignReg&, const T* src, SOFT_NPU_SITE) {                   \
    Load(dst, src, site);                                                             \
  }                                                                                   \
  template <class T, SOFT_NPU_POST, SOFT_NPU_IF_REGISTER>                             \
  void LoadName(R& dst, UnalignReg&, T*& src, uint32_t step, SOFT_NPU_SITE) {         \
    Load(dst, src, site);                                                             \
    if (kPost == PostLiteral::POST_MODE_UPDATE) src += step;                          \
  }                                                                                   \
  template <class T, SOFT_NPU_IF_REGISTER>                                            \
  void LoadName(R& dst, UnalignReg&, const T* src, AddrReg& offset, uint32_t step,    \
                SOFT_NPU_SITE) {                                                      \
    Load(dst, softnpu::at_offset(src, offset), site);                                 \
    offset.bytes += step * sizeof(T);                                                 \
  }                                                                                   \
  template <class T, SOFT_NPU_POST, SOFT_NPU_IF_REGISTER>                             \
  void StoreName(T*& dst, const R& src, UnalignReg&, uint32_t count, SOFT_NPU_SITE) { \
    Store(dst, src, count, site);                                                     \
    if (kPost == PostLiteral::POST_MODE_UPDATE) dst += count;                         \
  }                                                                                   \
  /* Appends what Squeeze has kept. */                                                \
  template <class T, SOFT_NPU_POST, SOFT_NPU_IF_REGISTER>                             \
  void StoreName(T* dst, const R& src, UnalignReg&, SOFT_NPU_SITE) {                  \
    softnpu::Settings& settings = softnpu::settings();                                \
    Store(softnpu::at_offset(dst, {settings.appended_bytes}), src,                    \
          settings.squeezed_bytes / sizeof(T), site);                                 \
    if (kPost == PostLiteral::POST_MODE_UPDATE)                                       \
      settings.appended_bytes += settings.squeezed_bytes;                             \
  }                                                                                   \
  template <class T>                                                                  \
  void StoreName(T*& dst, const MaskReg& src, UnalignReg&, SOFT_NPU_SITE) {           \
    softnpu::store_mask({#StoreName, site}, dst, src, sizeof(T));                     \
    dst += softnpu::kBlockBytes / sizeof(T) / sizeof(T);                              \
  }                                                                                   \
  template <class T, SOFT_NPU_POST>                                                   \
  void StorePost(T*& dst, UnalignReg&, int32_t step) {                                \
    if (kPost == PostLiteral::POST_MODE_UPDATE) dst += step;                          \
  }                                                                                   \
  template <class T>                                                                  \
  void StorePost(T*, UnalignReg&) {}
SOFT_NPU_UNALIGNED(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
SOFT_NPU_UNALIGNED(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
#undef SOFT_NPU_UNALIGNED
#undef SOFT_NPU_POST
#undef SOFT_NPU_IF_REGISTER

#define SOFT_NPU_INDEXED(GatherName, BlocksName, ScatterName)                                    \
  template <class T = DefaultType, class Element, class U = DefaultType, class R, class Indices> \
  void GatherName(R& dst, const Element* base, const Indices& indices, const MaskReg& mask,      \
                  SOFT_NPU_SITE) {                                                               \
    using namespace softnpu;                                                                     \
    static_assert(sizeof(Element) <= sizeof(typename R::ActualT), "dst is too narrow");          \
    gather_register({#GatherName, site}, view(dst), base, sizeof(Element), view(indices), mask); \
  }                                                                                              \
  template <class T, class R, class Indices>                                                     \
  void BlocksName(R& dst, const T* base, const Indices& offsets, const MaskReg& mask,            \
                  SOFT_NPU_SITE) {                                                               \
    using namespace softnpu;                                                                     \
    gather_register_blocks({#BlocksName, site}, view(dst), base, view(offsets), mask);           \
  }                                                                                              \
  template <class T, class U = DefaultType, class R, class Indices>                              \
  void ScatterName(T* base, const R& src, const Indices& indices, const MaskReg& mask,           \
                   SOFT_NPU_SITE) {                                                              \
    using namespace softnpu;                                                                     \
    scatter_register({#ScatterName, site}, base, view(src), view(indices), mask);                \
  }
SOFT_NPU_INDEXED(Gather, GatherB, Scatter)
SOFT_NPU_INDEXED(DataCopyGather, DataCopyGatherB, DataCopyScatter)
#undef SOFT_NPU_INDEXED

// Loads and stores are made in program order here, and a missing barrier is not reported.
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
template <MemType kEarlier, MemType kLater>
void LocalMemBar() {}

}  // namespace AscendC::Reg
