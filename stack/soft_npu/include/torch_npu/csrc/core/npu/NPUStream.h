// Streams, as torch_npu's C++ interface spells them.
#pragma once

#include "torch_npu/csrc/core/npu/NPUFunctions.h"

namespace c10_npu {

class NPUStream {
 public:
  explicit NPUStream(c10::Stream stream) : stream_(stream) {
    TORCH_CHECK(stream.device().is_privateuseone(), "NPUStream: the stream is on ", stream.device(),
                ", but must be on an npu");
  }

  // A card has a queue of work on the host, which `true` empties first. Here there is none.
  aclrtStream stream(bool /*wait_for_queue*/ = true) const { return guard().handle_of(stream_); }
  operator aclrtStream() const { return stream(); }

  c10::Stream unwrap() const { return stream_; }
  operator c10::Stream() const { return stream_; }
  bool operator==(const NPUStream& other) const { return stream_ == other.stream_; }
  bool operator!=(const NPUStream& other) const { return stream_ != other.stream_; }

  c10::StreamId id() const { return stream_.id(); }
  c10::Device device() const { return stream_.device(); }
  c10::DeviceType device_type() const { return stream_.device_type(); }
  c10::DeviceIndex device_index() const { return stream_.device_index(); }
  bool query() const { return guard().queryStream(stream_); }
  void synchronize() const { guard().synchronizeStream(stream_); }

  c10::StreamData3 pack3() const { return stream_.pack3(); }
  static NPUStream unpack3(c10::StreamId id, c10::DeviceIndex device, c10::DeviceType type) {
    return NPUStream(c10::Stream::unpack3(id, device, type));
  }

 private:
  static const soft_npu::StreamHandles& guard() { return soft_npu::StreamHandles::instance(); }

  c10::Stream stream_;
};

// In each of these, -1 is the current device.

// Also makes torch's current device this thread's ACL device, as a c10::DeviceGuard does.
inline NPUStream getCurrentNPUStream(c10::DeviceIndex device = -1) {
  return NPUStream(soft_npu::StreamHandles::instance().getStream({c10::kPrivateUse1, device}));
}

inline aclrtStream getCurrentNPUStreamNoWait(c10::DeviceIndex device = -1) {
  return getCurrentNPUStream(device).stream(false);
}

inline NPUStream getDefaultNPUStream(c10::DeviceIndex device = -1) {
  const c10::Device npu(c10::kPrivateUse1, device);
  return NPUStream(soft_npu::StreamHandles::instance().getDefaultStream(npu));
}

inline NPUStream getStreamFromPool(bool is_high_priority = false, c10::DeviceIndex device = -1) {
  const c10::Device npu(c10::kPrivateUse1, device);
  return NPUStream(
      soft_npu::StreamHandles::instance().getStreamFromGlobalPool(npu, is_high_priority));
}

inline NPUStream getNPUStreamFromPool(c10::DeviceIndex device = -1) {
  return getStreamFromPool(false, device);
}

inline void setCurrentNPUStream(NPUStream stream) {
  soft_npu::StreamHandles::instance().exchangeStream(stream.unwrap());
}

inline bool npuSynchronizeDevice(bool /*check_error*/ = true) {
  device_synchronize();
  return true;
}

// Whether a launch must first apply its stream's limit on cores. No stream here has one.
inline bool check_enqueue_need_use(aclrtStream) { return false; }
inline bool check_dequeue_need_use(aclrtStream) { return false; }

inline std::ostream& operator<<(std::ostream& out, const NPUStream& stream) {
  return out << stream.unwrap();
}

}  // namespace c10_npu

template <>
struct std::hash<c10_npu::NPUStream> {
  size_t operator()(const c10_npu::NPUStream& stream) const noexcept {
    return std::hash<c10::Stream>{}(stream.unwrap());
  }
};
