// Streams and events. Work is done when it is queued, so there is never anything to wait for.
#include <chrono>

#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::runtime;

aclError aclrtCreateStream(aclrtStream* stream) {
  RETURN_IF_NULL(stream);
  RETURN_IF_NO_CONTEXT();
  *stream = create<Stream>();
  return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  RETURN_IF_INVALID(Stream, stream);
  destroy<Stream>(stream);
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  RETURN_IF_INVALID_STREAM(stream);
  RETURN_IF_INVALID(Event, event);
  return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  RETURN_IF_NULL(event);
  RETURN_IF_NO_CONTEXT();
  Event* created = create<Event>();
  created->recorded_ns = 0;
  *event = created;
  return ACL_SUCCESS;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  RETURN_IF_INVALID(Event, event);
  destroy<Event>(event);
  return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  RETURN_IF_INVALID(Event, event);
  RETURN_IF_INVALID_STREAM(stream);
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  find<Event>(event)->recorded_ns = now.count();
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  RETURN_IF_INVALID(Event, event);
  return ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  RETURN_IF_INVALID(Event, event);
  RETURN_IF_NULL(status);
  *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  RETURN_IF_NULL(ms);
  RETURN_IF_INVALID(Event, start);
  RETURN_IF_INVALID(Event, end);
  const int64_t from = find<Event>(start)->recorded_ns, to = find<Event>(end)->recorded_ns;
  if (from == 0 || to == 0) {
    return report(ACL_ERROR_RT_PARAM_INVALID, __func__, from == 0 ? "start" : "end",
                  " has not been recorded");
  }
  *ms = static_cast<float>(to - from) * 1e-6f;
  return ACL_SUCCESS;
}
