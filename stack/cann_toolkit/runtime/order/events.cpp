// Events, and the waits for them.
#include "common/status.h"
#include "runtime/order/calls.h"
#include "runtime/order/capture.h"
#include "runtime/order/queue.h"
#include "runtime/order/reports.h"
#include "soft_npu/checks.h"

namespace cann::runtime {

struct Event {
  static constexpr HandleKind kKind = HandleKind::kEvent;
  bool is_external() const { return mark && mark->is_external; }
  std::shared_ptr<Mark> mark;  // Null until an ordinary event is recorded.
};

template <>
Event* find<Event>(void* handle) {
  return HandlePool<Event>::find(handle);
}

// Declares `event`, a reference.
#define EVENT_OR_RETURN(event, handle)                  \
  Event* const found_##event = find<Event>(handle);     \
  if (!found_##event) return report_stale(who, #event); \
  Event& event = *found_##event

namespace {

// A step for an external event is part of a graph, so each replay takes it.
aclError give(Lock& lock, const char* who, Stream& stream, Step step) {
  if (stream.capture) return capture_step(who, stream, std::move(step));
  return enqueue(lock, stream, std::move(step));
}

aclError record(Lock& lock, const char* who, Event& event, Stream& stream) {
  if (event.is_external()) return give(lock, who, stream, Record{event.mark});
  event.mark = std::make_shared<Mark>();
  if (!stream.capture) return enqueue(lock, stream, Record{event.mark});
  capture_record(stream, *event.mark);
  return ACL_SUCCESS;
}

aclError wait(Lock& lock, const char* who, Stream& stream, const Event& event) {
  if (!event.mark) return ACL_SUCCESS;
  if (event.is_external()) return give(lock, who, stream, Wait{event.mark});
  if (stream.capture || event.mark->is_captured) return capture_wait(who, stream, *event.mark);
  return enqueue(lock, stream, Wait{event.mark});
}

aclError refuse_if_captured(const char* who, const Event& event) {
  if (!event.mark || !event.mark->is_captured) return ACL_SUCCESS;
  const std::string why =
      "the host cannot wait for an event that was recorded in a graph's capture";
  const std::shared_ptr<Capture> capture = event.mark->capture.lock();
  return capture ? spoil(*capture, ACL_ERROR_RT_EVENT_CAPTURED, who, why)
                 : report(ACL_ERROR_RT_EVENT_CAPTURED, who, why);
}

aclError check_time_of(const char* who, const char* argument, const Event& event) {
  if (const aclError status = refuse_if_captured(who, event)) return status;
  if (!event.mark) {
    return report(ACL_ERROR_RT_PARAM_INVALID, who, argument, " has not been recorded");
  }
  if (!event.mark->is_set) {
    return report(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, who, "no stream has reached ", argument);
  }
  if (!softNpuChecksAreOn() || host_clock().has_all(event.mark->clock)) return ACL_SUCCESS;
  return report(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, who,
                "missing wait: a card may not have reached ", argument,
                " yet. Call aclrtSynchronizeEvent on it first. ", kHowToTurnOff);
}

}  // namespace

void* create_event(bool is_external) {
  const Lock lock;
  return HandlePool<Event>::create([&](Event& event) {
    if (!is_external) return;
    event.mark = std::make_shared<Mark>();
    event.mark->is_external = true;
  });
}

aclError destroy_event(const char* who, aclrtEvent handle) {
  const Lock lock;
  const bool was_live =
      HandlePool<Event>::destroy(handle, [](Event& event) { event.mark.reset(); });
  return was_live ? ACL_SUCCESS : report_stale(who, "event");
}

aclError record_event(const char* who, aclrtEvent event_handle, aclrtStream stream_handle) {
  Lock lock;
  EVENT_OR_RETURN(event, event_handle);
  STREAM_OR_RETURN(stream, stream_handle);
  return record(lock, who, event, stream);
}

aclError reset_event(const char* who, aclrtEvent event_handle, aclrtStream stream_handle) {
  Lock lock;
  EVENT_OR_RETURN(event, event_handle);
  STREAM_OR_RETURN(stream, stream_handle);
  if (event.is_external()) return give(lock, who, stream, Reset{event.mark});
  event.mark.reset();
  return ACL_SUCCESS;
}

aclError wait_on_stream(const char* who, aclrtStream stream_handle, aclrtEvent event_handle) {
  Lock lock;
  EVENT_OR_RETURN(event, event_handle);
  STREAM_OR_RETURN(stream, stream_handle);
  return is_inside_work() ? ACL_SUCCESS : wait(lock, who, stream, event);
}

aclError wait_for_event(const char* who, aclrtEvent handle) {
  Lock lock;
  EVENT_OR_RETURN(event, handle);
  if (const aclError status = refuse_if_captured(who, event)) return status;
  const std::shared_ptr<Mark> mark = event.mark;
  if (!mark || (mark->is_external && !mark->is_set)) return ACL_SUCCESS;  // It holds no record.
  if (!await(lock, [&] { return mark->is_set; })) return report_endless(who, "the event's stream");
  return join_host(mark->clock);
}

// To learn that an event is complete is to have waited for it.
aclError query_event(const char* who, aclrtEvent handle, bool& is_done) {
  const Lock lock;
  EVENT_OR_RETURN(event, handle);
  if (const aclError status = refuse_if_captured(who, event)) return status;
  is_done = !event.mark || event.mark->is_set;
  return event.mark && is_done ? join_host(event.mark->clock) : ACL_SUCCESS;
}

aclError time_between(const char* who, aclrtEvent first, aclrtEvent last, float& milliseconds) {
  const Lock lock;
  EVENT_OR_RETURN(start, first);
  EVENT_OR_RETURN(end, last);
  if (const aclError status = check_time_of(who, "start", start)) return status;
  if (const aclError status = check_time_of(who, "end", end)) return status;
  milliseconds = static_cast<float>(end.mark->time_ns - start.mark->time_ns) * 1e-6f;
  return ACL_SUCCESS;
}

}  // namespace cann::runtime

using namespace cann::runtime;

aclError softNpuWaitOnStream(const char* who, aclrtStream waiting, aclrtStream awaited) {
  if (is_inside_work()) return ACL_SUCCESS;
  Lock lock;
  STREAM_OR_RETURN(later, waiting);
  STREAM_OR_RETURN(earlier, awaited);
  Event event;
  if (const aclError status = record(lock, who, event, earlier)) return status;
  return wait(lock, who, later, event);
}
