#include "runtime/order/capture.h"

#include <utility>

#include "common/status.h"
#include "runtime/order/calls.h"
#include "runtime/order/names.h"
#include "runtime/order/queue.h"
#include "runtime/order/reports.h"
#include "soft_npu/checks.h"

namespace cann::runtime {
namespace {

thread_local aclmdlRICaptureMode thread_mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

aclError report_not_capturing(const char* who, const Stream& stream) {
  return report(ACL_ERROR_RT_STREAM_NOT_CAPTURED, who, stream.name, " is not capturing a graph");
}

aclError report_invalid(const char* who, const Capture& capture) {
  return report(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, who,
                "an earlier error has made the capture invalid: ", capture.fault);
}

Batch& batch_for(Capture& capture, const Stream& stream) {
  if (capture.grouping == &stream) return *capture.group->batch;
  if (!capture.open) {
    capture.open = std::make_shared<Slot>();
    capture.steps.push_back(Run{capture.open});
  }
  return *capture.open->batch;
}

// Takes the streams out of the capture, and gives the last reference to it.
std::shared_ptr<Capture> disband(Capture& capture) {
  const std::shared_ptr<Capture> held = capture.origin->capture;
  for (const auto& member : capture.clocks) member.first->capture.reset();
  recount_deferring_streams();
  HandlePool<Graph>::find(capture.graph)->groups = capture.groups;
  return held;
}

aclError check_complete(const char* who, const Capture& capture) {
  if (!capture.fault.empty()) return report_invalid(who, capture);
  if (capture.grouping != nullptr) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "a task group has begun, but not ended");
  }
  const Clock& joined = capture.clocks.at(capture.origin);
  for (const auto& [stream, clock] : capture.clocks) {
    if (joined.has_all(clock)) continue;
    return report(ACL_ERROR_RT_STREAM_UNJOINED, who, stream->name, " joined the capture, but ",
                  capture.origin->name, " has not waited for its work");
  }
  return ACL_SUCCESS;
}

bool forbids_this_thread(const Capture& capture) {
  if (capture.mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return false;
  if (capture.thread == std::this_thread::get_id()) return true;
  return capture.mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL &&
         thread_mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
}

}  // namespace

const char* name_in_a_replay(const char* name) {
  return intern(text("a replay of ", name).c_str());
}

aclError capture_work(Stream& stream, const softNpuWork& work, const char* line) {
  Capture& capture = *stream.capture;
  if (!capture.fault.empty()) return report_invalid(work.name, capture);
  Batch& batch = batch_for(capture, stream);
  const size_t first = batch.add(work, name_in_a_replay(work.name));
  Clock& clock = capture.clocks[&stream];
  const Moment moment = clock.advance(stream.lane);
  if (!softNpuChecksAreOn()) return ACL_SUCCESS;
  for (size_t i = first; i < batch.touches().size(); ++i) {
    const Touch& touch = batch.touches()[i];
    Access access = touch.access;
    access.call = intern(work.name);
    access.moment = moment;
    access.line = line;
    History& history = capture.histories[touch.serial];
    if (const auto rival = history.compare(access, clock, {})) report_race(*rival, access, &stream);
    history.add(std::move(access));
  }
  return take_report();
}

aclError capture_step(const char* who, Stream& stream, Step step) {
  Capture& capture = *stream.capture;
  if (capture.grouping == &stream) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "a task group may hold only operators");
  }
  capture.steps.push_back(std::move(step));
  capture.open.reset();
  return ACL_SUCCESS;
}

void capture_record(Stream& stream, Mark& mark) {
  mark.is_captured = true;
  mark.capture = stream.capture;
  mark.clock = stream.capture->clocks[&stream];
}

aclError capture_wait(const char* who, Stream& stream, const Mark& mark) {
  const std::shared_ptr<Capture> source = mark.capture.lock();
  if (stream.capture && stream.capture != source) {
    return spoil(
        *stream.capture, ACL_ERROR_RT_CAPTURE_DEPENDENCY, who,
        text(stream.name, " is capturing a graph, so it cannot wait for an event that was ",
             "recorded outside that capture"));
  }
  if (!source) return ACL_SUCCESS;  // Its capture has ended, and the record never ran.
  if (stream.is_default) {
    return spoil(
        *source, ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, who,
        text(stream.name, " cannot wait for an event that was recorded in a capture, as a ",
             "default stream cannot join one"));
  }
  if (stream.update) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, stream.name, " is updating a task group");
  }
  stream.capture = source;
  source->clocks[&stream].join(mark.clock);
  return ACL_SUCCESS;
}

aclError spoil(Capture& capture, aclError status, const char* who, const std::string& why) {
  if (capture.fault.empty()) capture.fault = text(who, ": ", why);
  return report(status, who, why);
}

void abandon(Capture& capture) { discard_graph(disband(capture)->graph); }

aclError begin_capture(const char* who, aclrtStream handle, aclmdlRICaptureMode mode) {
  const Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (stream.is_default) {
    return report(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, who, "a graph cannot be captured on ",
                  stream.name, "; use another stream");
  }
  if (stream.capture) {
    return report(ACL_ERROR_RT_STREAM_CAPTURED, who, stream.name, " is capturing already");
  }
  if (stream.update) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, stream.name, " is updating a task group");
  }
  stream.capture = std::make_shared<Capture>();
  Capture& capture = *stream.capture;
  capture.graph = HandlePool<Graph>::create([](Graph&) {});
  capture.origin = &stream;
  capture.mode = mode;
  capture.thread = std::this_thread::get_id();
  capture.clocks[&stream] = {};
  recount_deferring_streams();
  return ACL_SUCCESS;
}

aclError end_capture(const char* who, aclrtStream handle, aclmdlRI& graph) {
  const Lock lock;
  graph = nullptr;
  STREAM_OR_RETURN(stream, handle);
  if (!stream.capture) return report_not_capturing(who, stream);
  Capture& capture = *stream.capture;
  if (capture.origin != &stream) {
    return report(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, who, "the capture began on ",
                  capture.origin->name, ", so it cannot end on ", stream.name);
  }
  if (capture.mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED &&
      capture.thread != std::this_thread::get_id()) {
    return report(ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, who,
                  "the capture began on another thread, and its mode is not relaxed");
  }
  if (const aclError status = check_complete(who, capture)) {
    abandon(capture);
    return status;
  }
  const std::shared_ptr<Capture> ended = disband(capture);
  for (const Step& step : ended->steps) {
    if (const Run* run = std::get_if<Run>(&step)) run->slot->batch->drop_repeated_touches();
  }
  graph = ended->graph;
  HandlePool<Graph>::find(graph)->steps = std::make_shared<Steps>(std::move(ended->steps));
  return ACL_SUCCESS;
}

CaptureInfo capture_info(aclrtStream handle) {
  const Lock lock;
  const Stream* const stream = resolve(handle);
  if (stream == nullptr || !stream->capture) return {};
  const bool is_valid = stream->capture->fault.empty();
  return {is_valid ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED,
          stream->capture->graph};
}

aclmdlRICaptureMode exchange_capture_mode(aclmdlRICaptureMode mode) {
  return std::exchange(thread_mode, mode);
}

aclError check_capture_mode(const char* who) {
  if (!softNpuAnyStreamDefersWork() || is_inside_work()) return ACL_SUCCESS;
  if (thread_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return ACL_SUCCESS;
  const Lock lock;
  for (Stream* stream : all_streams()) {
    if (!stream->capture || !forbids_this_thread(*stream->capture)) continue;
    return spoil(*stream->capture, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, who,
                 text(stream->name, " is capturing a graph, in a mode that forbids this call. ",
                      "aclmdlRICaptureThreadExchangeMode can relax that"));
  }
  return ACL_SUCCESS;
}

aclError begin_group(const char* who, aclrtStream handle) {
  const Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (!stream.capture) return report_not_capturing(who, stream);
  Capture& capture = *stream.capture;
  if (capture.grouping != nullptr) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "a task group has begun already");
  }
  capture.grouping = &stream;
  capture.group = std::make_shared<Slot>();
  capture.steps.push_back(Run{capture.group});
  capture.open.reset();
  return ACL_SUCCESS;
}

aclError end_group(const char* who, aclrtStream handle, aclrtTaskGrp& group) {
  const Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (!stream.capture) return report_not_capturing(who, stream);
  Capture& capture = *stream.capture;
  if (capture.grouping != &stream) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "no task group has begun on ", stream.name);
  }
  capture.grouping = nullptr;
  group =
      HandlePool<TaskGroup>::create([&](TaskGroup& made) { made.slot = std::move(capture.group); });
  capture.groups.push_back(group);
  return ACL_SUCCESS;
}

}  // namespace cann::runtime
