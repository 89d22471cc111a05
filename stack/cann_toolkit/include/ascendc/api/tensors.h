// Handles on GM and on UB.
#pragma once

#include "../engine/buffers.h"
#include "../engine/copies.h"
#include "numbers.h"

namespace AscendC {

// clang-format off
enum class TPosition : int32_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM,
  C2PIPE2GM, C2PIPE2LOCAL, MAX,
};
// clang-format on
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

struct ShapeInfo {
  static constexpr int kMaxRank = 8;

  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, dims, rank, dims, format) {}
  ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t original_rank,
            const uint32_t original_dims[], DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int i = 0; i < rank && i < kMaxRank; ++i) shape[i] = dims[i];
    for (int i = 0; i < original_rank && i < kMaxRank; ++i) originalShape[i] = original_dims[i];
  }

  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[kMaxRank] = {}, originalShape[kMaxRank] = {};
  DataFormat dataFormat = DataFormat::ND;
};

}  // namespace AscendC

namespace softnpu {

inline void require_unified(const Caller& caller, AscendC::TPosition position) {
  using AscendC::TPosition;
  if (position == TPosition::GM || (position >= TPosition::CO2 && position <= TPosition::VECCALC)) {
    return;
  }
  refuse(caller, "asks for a buffer of Cube's, which the software NPU does not run");
}

// Integer arithmetic, since a kernel may form an address that it never uses.
inline uint8_t* advanced(uint8_t* address, int64_t bytes) {
  return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

// The index of `tensor(i)`, with the caller's line. An operator can have no default argument.
struct Index {
  template <class T>
  Index(T index, Site at = here()) : value(index), site(at) {}

  uint64_t value;
  Site site;
};

}  // namespace softnpu

namespace AscendC {

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(const T* start, uint64_t size = 0) {
    place_.base = place_.address =
        reinterpret_cast<uint8_t*>(const_cast<std::remove_cv_t<T>*>(start));
    size_ = size;
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor view = *this;
    view.place_.address = softnpu::advanced(place_.address, softnpu::bytes_of<T>(offset));
    view.size_ = size_ > offset ? size_ - offset : 0;
    return view;
  }

  T GetValue(uint64_t index, SOFT_NPU_SITE) const {
    std::remove_cv_t<T> value;
    softnpu::get_value({"GetValue", site}, (*this)[index].place_, &value, sizeof value);
    return value;
  }
  void SetValue(uint64_t index, T value, SOFT_NPU_SITE) const {
    softnpu::set_value({"SetValue", site}, (*this)[index].place_, &value, sizeof value);
  }
  T& operator()(softnpu::Index index) const {
    const softnpu::Caller caller{"operator()", index.site};
    return *static_cast<T*>(softnpu::reference_to(caller, (*this)[index.value].place_, sizeof(T)));
  }

  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> view;
    view.place_ = place_;
    view.size_ = size_ * softnpu::kWidthOf<T> / softnpu::kWidthOf<U>;
    return view;
  }

  T* GetPhyAddr(uint64_t offset = 0) const {
    return reinterpret_cast<T*>((*this)[offset].place_.address);
  }
  uint64_t GetSize() const { return size_; }
  template <CacheRwMode kMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}

  const softnpu::Global& place() const { return place_; }

 private:
  template <class>
  friend class GlobalTensor;

  softnpu::Global place_;
  uint64_t size_ = 0;
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(TPosition position, uint32_t offset, uint32_t size, SOFT_NPU_SITE)
      : place_(softnpu::buffer_at({"LocalTensor", site}, offset, softnpu::bytes_of<T>(size))),
        bytes_(softnpu::bytes_of<T>(size)) {
    softnpu::require_unified({"LocalTensor", site}, position);
  }
  explicit LocalTensor(const softnpu::Local& place)
      : place_(place), bytes_(place.end - place.address) {}

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor view = *this;
    // A card's addresses have 32 bits, so an offset that has wrapped round steps back.
    const auto bytes = static_cast<int32_t>(softnpu::bytes_of<T>(offset));
    view.place_.address = softnpu::advanced(place_.address, bytes);
    view.bytes_ = bytes_ - bytes;
    return view;
  }

  T GetValue(uint32_t index, SOFT_NPU_SITE) const {
    T value;
    softnpu::get_value({"GetValue", site}, (*this)[index].place_, &value, sizeof value);
    return value;
  }
  template <class U>
  void SetValue(uint32_t index, U given, SOFT_NPU_SITE) const {
    const T value = static_cast<T>(given);
    softnpu::set_value({"SetValue", site}, (*this)[index].place_, &value, sizeof value);
  }
  T& operator()(softnpu::Index index) const {
    const softnpu::Caller caller{"operator()", index.site};
    return *static_cast<T*>(softnpu::reference_to(caller, (*this)[index.value].place_, sizeof(T)));
  }

  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> view(place_);
    view.SetBufferLen(bytes_);
    return view;
  }

  // The host's address, since kernels cast this to a pointer.
  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uint64_t>((*this)[offset].place_.address);
  }
  uint32_t GetSize() const { return uint64_t{bytes_} * 8 / softnpu::kWidthOf<T>; }
  void SetSize(uint32_t size) { bytes_ = softnpu::bytes_of<T>(size); }
  uint32_t GetLength() const { return bytes_; }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  int32_t GetPosition() const { return static_cast<int32_t>(TPosition::VECCALC); }
  template <class U>
  void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t offset) {
    *this = other[offset].template ReinterpretCast<T>();
  }
  // Only the library's tilings need a shape, and here those carry it themselves.
  void SetShapeInfo(const ShapeInfo&) {}

  const softnpu::Local& place() const { return place_; }

 private:
  softnpu::Local place_;
  uint32_t bytes_ = 0;
};

// Hands out UB from the bottom up, for a kernel that has no TPipe.
template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
 public:
  template <TPosition kPosition, class T>
  LocalTensor<T> Alloc(uint32_t size, SOFT_NPU_SITE) {
    softnpu::require_unified({"Alloc", site}, kMemory == Hardware::UB ? kPosition : TPosition::A1);
    return LocalTensor<T>(
        softnpu::take_buffer({"Alloc", site}, arena_, softnpu::bytes_of<T>(size)));
  }
  template <TPosition kPosition, class T, uint32_t kSize>
  LocalTensor<T> Alloc(SOFT_NPU_SITE) {
    return Alloc<kPosition, T>(kSize, site);
  }
  template <class T>
  LocalTensor<T> Alloc(uint32_t size, SOFT_NPU_SITE) {
    return Alloc<TPosition::VECCALC, T>(size, site);
  }
  template <class T, uint32_t kSize>
  LocalTensor<T> Alloc(SOFT_NPU_SITE) {
    return Alloc<TPosition::VECCALC, T>(kSize, site);
  }
  uint32_t GetCurAddr() const { return arena_.next - arena_.begin; }

 private:
  softnpu::Arena arena_ = softnpu::whole_unified_buffer();
};

}  // namespace AscendC
