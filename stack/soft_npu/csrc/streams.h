// torch's streams, each of which is one of ACL's.
#pragma once

#include <acl/acl.h>
#include <c10/core/Stream.h>
#include <soft_npu/streams.h>

namespace soft_npu::backend {

constexpr c10::StreamId kDefaultStream = 0;

// The id of the stream that is current on this thread, for a device that exists.
c10::StreamId& current_stream_id(c10::DeviceIndex device) noexcept;

// torch never frees a stream, so a device hands out a fixed set in turn, as CUDA's does.
c10::StreamId next_side_stream(c10::DeviceIndex device) noexcept;

// The stream of the process group with this number. Groups too take a fixed set in turn.
c10::StreamId hccl_stream_id(int64_t group) noexcept;

// Two streams that `Stream()` never gives, so no paused replay or other work can be in their way.
c10::StreamId graph_stream_id(bool for_updates) noexcept;

// The ACL stream, which is made at its first use. Throws if there is no such device or stream.
aclrtStream acl_stream(c10::DeviceIndex device, c10::StreamId id);
aclrtStream acl_stream(c10::Stream stream);
aclrtStream current_acl_stream(c10::DeviceIndex device);

bool is_capturing(c10::Stream stream);

}  // namespace soft_npu::backend
