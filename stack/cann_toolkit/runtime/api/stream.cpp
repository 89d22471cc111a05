// Streams and events. Work is done when it is submitted, so no wait ever blocks.
#include <chrono>

#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::runtime;

aclError aclrtCreateStream(aclrtStream* stream) {
  RETURN_IF_NULL(stream);
  RETURN_IF_NO_CONTEXT();
  *stream = create_stream();
  return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  RETURN_IF_INVALID(Stream, stream);
  const Order wait{SOFT_NPU_WAIT_FOR_STREAM, stream};
  if (const aclError status = submit_wait(SOFT_NPU_HOST, __func__, wait)) return status;
  DESTROY_OR_RETURN(Stream, stream);
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return or_deferred_error(
      submit_wait(SOFT_NPU_HOST, __func__, {SOFT_NPU_WAIT_FOR_STREAM, stream}));
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  RETURN_IF_INVALID_STREAM(stream);
  RETURN_IF_INVALID(Event, event);
  return submit_wait(stream, __func__, {SOFT_NPU_WAIT_FOR_EVENT, event});
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  RETURN_IF_NULL(event);
  RETURN_IF_NO_CONTEXT();
  *event = create_event();
  return ACL_SUCCESS;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  DESTROY_OR_RETURN(Event, event);
  return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  RETURN_IF_INVALID(Event, event);
  RETURN_IF_INVALID_STREAM(stream);
  const auto note_the_time = [event] {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    // An event may be destroyed as soon as its record is submitted.
    if (Event* live = find<Event>(event)) live->recorded_ns = now.count();
    return ACL_SUCCESS;
  };
  return submit(stream, __func__, kNoRanges, kNoRanges, note_the_time,
                {SOFT_NPU_RECORD_EVENT, event});
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  RETURN_IF_INVALID(Event, event);
  return submit_wait(SOFT_NPU_HOST, __func__, {SOFT_NPU_WAIT_FOR_EVENT, event});
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  RETURN_IF_INVALID(Event, event);
  RETURN_IF_NULL(status);
  *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  // To learn that an event is complete is to have waited for it.
  return submit_wait(SOFT_NPU_HOST, __func__, {SOFT_NPU_WAIT_FOR_EVENT, event});
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  RETURN_IF_NULL(ms);
  FIND_OR_RETURN(Event, first, start);
  FIND_OR_RETURN(Event, last, end);
  const int64_t from = first->recorded_ns, to = last->recorded_ns;
  if (from == 0 || to == 0) {
    return report(ACL_ERROR_RT_PARAM_INVALID, __func__, from == 0 ? "start" : "end",
                  " has not been recorded");
  }
  *ms = static_cast<float>(to - from) * 1e-6f;
  return ACL_SUCCESS;
}
