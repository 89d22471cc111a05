// Streams and events.
#include <chrono>
#include <thread>

#include "runtime/api/checks.h"
#include "soft_npu/streams.h"

using namespace cann;
using namespace cann::runtime;

namespace {

constexpr uint32_t kOrdinaryFlags =
    ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;

aclError create_event_with(const char* who, aclrtEvent* event, uint32_t flag, uint32_t allowed) {
  if (event == nullptr) return report(ACL_ERROR_INVALID_PARAM, who, "event is null");
  if (current_context() == nullptr) return report_no_context(who);
  if (flag & ~allowed) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, "flag is ", flag,
                  ", but may have only the bits of ", allowed);
  }
  *event = create_event(/*is_external=*/flag & ACL_EVENT_EXTERNAL);
  return ACL_SUCCESS;
}

}  // namespace

aclError aclrtCreateStream(aclrtStream* stream) {
  RETURN_IF_NULL(stream);
  RETURN_IF_NO_CONTEXT();
  *stream = create_stream();
  return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  RETURN_IF_NULL(stream);
  RETURN_IF_INVALID_STREAM(stream);
  return destroy_stream(__func__, stream);
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  RETURN_IF_NO_CONTEXT();
  return softNpuWaitOnHost(__func__, stream);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  RETURN_IF_BAD_TIMEOUT(timeout);
  RETURN_IF_NO_CONTEXT();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(timeout);
  while (timeout >= 0) {
    bool is_done = false;
    if (const aclError status = query_stream(__func__, stream, is_done)) return status;
    if (is_done) break;
    if (std::chrono::steady_clock::now() >= deadline) {
      return report(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, __func__, "the stream is still paused after ",
                    timeout, " ms, at an event or a callback");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return softNpuWaitOnHost(__func__, stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  RETURN_IF_NULL(status);
  RETURN_IF_NO_CONTEXT();
  bool is_done = false;
  const aclError fault = query_stream(__func__, stream, is_done);
  *status = is_done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  return fault;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  RETURN_IF_NULL(event);
  RETURN_IF_INVALID_STREAM(stream);
  return wait_on_stream(__func__, stream, event);
}

aclError aclrtUseStreamResInCurrentThread(aclrtStream stream) {
  return check_stream(__func__, stream);
}

aclError aclrtUnuseStreamResInCurrentThread(aclrtStream stream) {
  return check_stream(__func__, stream);
}

aclError aclrtCreateEvent(aclrtEvent* event) { return create_event_with(__func__, event, 0, 0); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag) {
  return create_event_with(__func__, event, flag, kOrdinaryFlags | ACL_EVENT_EXTERNAL);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) {
  return create_event_with(__func__, event, flag, kOrdinaryFlags);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  RETURN_IF_NULL(event);
  return destroy_event(__func__, event);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  RETURN_IF_NULL(event);
  RETURN_IF_INVALID_STREAM(stream);
  return record_event(__func__, event, stream);
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  RETURN_IF_NULL(event);
  RETURN_IF_INVALID_STREAM(stream);
  return reset_event(__func__, event, stream);
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  RETURN_IF_NULL(event);
  return wait_for_event(__func__, event);
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  RETURN_IF_NULL(event);
  RETURN_IF_NULL(status);
  bool is_done = false;
  const aclError fault = query_event(__func__, event, is_done);
  *status = is_done ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  return fault;
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  RETURN_IF_NULL(ms);
  RETURN_IF_NULL(start);
  RETURN_IF_NULL(end);
  return time_between(__func__, start, end, *ms);
}
