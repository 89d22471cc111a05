#include "runtime/order/streams.h"

#include <cstdio>
#include <utility>

#include "common/status.h"
#include "runtime/order/calls.h"
#include "runtime/order/capture.h"
#include "runtime/order/pinned.h"
#include "runtime/order/queue.h"
#include "runtime/order/reports.h"

namespace cann::runtime {

template <>
Stream* find<Stream>(void* handle) {
  return HandlePool<Stream>::find(handle);
}

namespace {

struct Streams {
  std::vector<Stream*> by_lane;
  Clock host;
};

std::atomic<bool> any_defers{false}, any_backlog{false};

Streams& streams() { return immortal<Streams>(); }

// A reused stream keeps its lane and its clock, all of which the host has waited for.
Stream& new_stream() {
  void* const handle = HandlePool<Stream>::create([](Stream& stream) {
    if (stream.lane == Stream::kNoLane) {
      stream.lane = streams().by_lane.size();
      streams().by_lane.push_back(&stream);
    }
    stream.context = current_context_handle();
    stream.kind = SOFT_NPU_C_STREAM;
    stream.is_default = false;
  });
  Stream& stream = *find<Stream>(handle);
  stream.handle = handle;
  char as_printed[32];
  std::snprintf(as_printed, sizeof as_printed, "%p", handle);
  stream.name = text("stream ", as_printed);
  return stream;
}

void retire(Stream& stream) {
  if (stream.capture) abandon(*stream.capture);
  stream.update.reset();
  stream.subscriber.reset();
  stream.failure.reset();
  if (!stream.is_being_worked_on) stream.backlog.clear();
  HandlePool<Stream>::destroy(std::exchange(stream.handle, nullptr));
  recount_deferring_streams();
}

aclError refuse_if_capturing(const char* who, Stream& stream) {
  if (stream.update) {
    return report(ACL_ERROR_RT_TASK_GROUP_STATUS, who, "the host cannot wait for ", stream.name,
                  " while that is updating a task group");
  }
  if (!stream.capture) return ACL_SUCCESS;
  return spoil(*stream.capture, ACL_ERROR_RT_STREAM_CAPTURED, who,
               text("the host cannot wait for ", stream.name, " while that is capturing a graph"));
}

aclError wait_for_backlog(Lock& lock, const char* who, Stream& stream) {
  if (const aclError status = refuse_if_capturing(who, stream)) return status;
  if (!await(lock, [&] { return stream.backlog.empty(); })) return report_endless(who, stream.name);
  const auto failure = std::exchange(stream.failure, std::nullopt);
  return failure ? report(failure->status, who, failure->message) : ACL_SUCCESS;
}

aclError wait_for(Lock& lock, const char* who, Stream& stream) {
  if (const aclError status = wait_for_backlog(lock, who, stream)) return status;
  return join_host(stream.clock);
}

}  // namespace

Stream* resolve(aclrtStream handle) {
  if (handle != nullptr) return find<Stream>(handle);
  Context* const context = current_context();
  if (context == nullptr) return nullptr;
  if (Stream* made = find<Stream>(context->default_stream)) return made;
  Stream& stream = new_stream();
  stream.name = text("the null stream of device ", context->device);
  stream.is_default = true;
  context->default_stream = stream.handle;
  return &stream;
}

Stream& stream_in(Lane lane) { return *streams().by_lane[lane]; }

const std::vector<Stream*>& all_streams() { return streams().by_lane; }

aclError report_stale(const char* who, const char* argument) {
  return report(ACL_ERROR_RT_PARAM_INVALID, who, argument, " was destroyed, or never made");
}

const Clock& host_clock() { return streams().host; }

aclError join_host(const Clock& done) {
  streams().host.join(done);
  settle_finished_watches();
  return take_report();
}

void recount_deferring_streams() {
  const auto any = [](auto has) {
    return std::any_of(all_streams().begin(), all_streams().end(), has);
  };
  any_defers = any([](const Stream* stream) { return stream->defers_work(); });
  any_backlog = any([](const Stream* stream) { return !stream->backlog.empty(); });
}

void* create_stream() {
  const Lock lock;
  return new_stream().handle;
}

// It reads only what never changes in a live stream, so it needs no lock.
aclError check_stream(const char* who, aclrtStream handle) {
  const Stream* const stream = find<Stream>(handle);
  if (handle != nullptr && stream == nullptr) return report_stale(who, "stream");
  if (current_context() == nullptr) return report_no_context(who);
  if (stream == nullptr || stream->context == current_context_handle()) return ACL_SUCCESS;
  return report(ACL_ERROR_RT_STREAM_CONTEXT, who,
                "stream belongs to another context than this thread's");
}

aclError destroy_stream(const char* who, aclrtStream handle) {
  Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (const aclError status = wait_for(lock, who, stream)) return status;
  if (stream.handle != handle) return report_stale(who, "stream");  // Another thread was first.
  retire(stream);
  return ACL_SUCCESS;
}

aclError destroy_streams_of(void* context) {
  const Lock lock;
  Clock done;
  for (Stream* stream : all_streams()) {
    if (stream->handle == nullptr || stream->context != context) continue;
    done.join(stream->clock);
    retire(*stream);
  }
  return join_host(done);
}

// To learn that work is done is to have waited for it.
aclError query_stream(const char* who, aclrtStream handle, bool& is_done) {
  const Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (const aclError status = refuse_if_capturing(who, stream)) return status;
  is_done = stream.backlog.empty();
  return is_done ? join_host(stream.clock) : ACL_SUCCESS;
}

aclError wait_for_context(const char* who, void* context) {
  if (is_inside_work()) return ACL_SUCCESS;
  Lock lock;
  Clock done;
  // By lane, as a wait may release the lock and let the list grow.
  for (Lane lane = 0; lane < all_streams().size(); ++lane) {
    Stream& stream = stream_in(lane);
    if (stream.handle == nullptr || stream.context != context) continue;
    if (const aclError status = wait_for_backlog(lock, who, stream)) return status;
    done.join(stream.clock);
  }
  return join_host(done);
}

}  // namespace cann::runtime

using namespace cann::runtime;

void softNpuDescribeStream(aclrtStream handle, const char* name, softNpuStreamKind kind,
                           bool isDefault) {
  const Lock lock;
  Stream* const stream = find<Stream>(handle);
  if (stream == nullptr || name == nullptr) return;
  stream->name = name;
  stream->kind = kind;
  stream->is_default = isDefault;
}

aclError softNpuWaitOnHost(const char* who, aclrtStream handle) {
  if (is_inside_work()) return ACL_SUCCESS;
  Lock lock;
  STREAM_OR_RETURN(stream, handle);
  return or_deferred_error(wait_for(lock, who, stream));
}

bool softNpuAnyStreamDefersWork() { return any_defers.load(std::memory_order_relaxed); }

bool softNpuStreamDefersWork(aclrtStream handle) {
  if (!softNpuAnyStreamDefersWork() || is_inside_work()) return false;
  const Lock lock;
  const Stream* const stream = resolve(handle);
  return stream != nullptr && stream->defers_work();
}

void* softNpuGetRecipient(aclrtStream handle) {
  if (!softNpuAnyStreamDefersWork() || is_inside_work()) return nullptr;
  const Lock lock;
  const Stream* const stream = resolve(handle);
  if (stream == nullptr) return nullptr;
  if (stream->capture) return stream->capture->graph;
  return stream->update ? stream->update->group : nullptr;
}

bool softNpuHasBacklog() { return any_backlog.load(std::memory_order_relaxed); }
