#include "streams.h"

#include <atomic>

#include "devices.h"

namespace soft_npu::backend {
namespace {

constexpr c10::StreamId kSideStreams = 32;  // For each device. Their ids start at 1.
constexpr c10::StreamId kHcclStreams = 32;  // Theirs follow.
constexpr c10::StreamId kFirstGraphStream = 1 + kSideStreams + kHcclStreams;
constexpr const char* kGraphStreams[] = {"the stream that captures the graphs",
                                         "the stream that updates the graphs"};
constexpr c10::StreamId kStreams = kFirstGraphStream + std::size(kGraphStreams);

std::atomic<aclrtStream> handles[kMaxDevices][kStreams];

std::string name_of_stream(c10::DeviceIndex device, c10::StreamId id) {
  const std::string where = c10::str(" of npu:", int{device});
  if (id == kDefaultStream) return "the default stream" + where;
  if (id <= kSideStreams) return c10::str("stream ", id, where);
  if (id >= kFirstGraphStream) return kGraphStreams[id - kFirstGraphStream] + where;
  return c10::str("hccl's stream ", id - kSideStreams, where);
}

}  // namespace

c10::StreamId& current_stream_id(c10::DeviceIndex device) noexcept {
  thread_local c10::StreamId ids[kMaxDevices] = {};
  return ids[device];
}

c10::StreamId next_side_stream(c10::DeviceIndex device) noexcept {
  static std::atomic<uint32_t> handed_out[kMaxDevices];
  return 1 + handed_out[device]++ % kSideStreams;
}

c10::StreamId hccl_stream_id(int64_t group) noexcept {
  return 1 + kSideStreams + group % kHcclStreams;
}

c10::StreamId graph_stream_id(bool for_updates) noexcept { return kFirstGraphStream + for_updates; }

aclrtStream acl_stream(c10::DeviceIndex device, c10::StreamId id) {
  device = resolve_index(device);
  TORCH_CHECK(id >= 0 && id < kStreams, "npu:", int{device}, " has no stream with id ", id);
  aclrtStream existing = handles[device][id];
  if (existing != nullptr) return existing;

  const AclDevice in_its_context(device);
  aclrtStream fresh;
  raise_if_failed(aclrtCreateStream(&fresh));
  const bool is_hccl = id > kSideStreams && id < kFirstGraphStream;
  softNpuDescribeStream(fresh, name_of_stream(device, id).c_str(),
                        is_hccl ? SOFT_NPU_HCCL_STREAM : SOFT_NPU_TORCH_STREAM,
                        id == kDefaultStream);
  if (handles[device][id].compare_exchange_strong(existing, fresh)) return fresh;
  aclrtDestroyStream(fresh);  // Another thread was first.
  return existing;
}

aclrtStream acl_stream(c10::Stream stream) {
  return acl_stream(stream.device_index(), stream.id());
}

aclrtStream current_acl_stream(c10::DeviceIndex device) {
  device = resolve_index(device);
  const c10::StreamId id = current_stream_id(device);
  // Every operator asks, and nearly always for a stream that exists.
  const aclrtStream made = id >= 0 && id < kStreams ? handles[device][id].load() : nullptr;
  return made != nullptr ? made : acl_stream(device, id);
}

bool is_capturing(c10::Stream stream) {
  if (!softNpuAnyStreamDefersWork()) return false;
  const AclDevice in_its_context(stream.device_index());
  aclmdlRICaptureStatus status;
  raise_if_failed(aclmdlRICaptureGetInfo(acl_stream(stream), &status, nullptr));
  return status != ACL_MODEL_RI_CAPTURE_STATUS_NONE;
}

}  // namespace soft_npu::backend
